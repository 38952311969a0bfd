-- HTCondor daemon ads, from condor_status -long or -json. Each snapshot of a daemon is compared with its last.
local DAEMON_MARKS = { "DaemonCoreDutyCycle", "DCSelectWaittime", "MonitorSelfAge", "DaemonStartTime", "StatsLifetime" }

local NOTABLE = "TotalRt, InstAvg, TotAvg, InstRate, TotalCt, TotMax"
local COLUMNS = table.concat({
  "TotalRt:duration, InstRt:duration, InstAvg:duration, TotAvg:duration, TotMax:duration, TotMin:duration",
  "RtPctAvg:percent, RtPctMax:percent, RtSigmas:number",
  "TotalCt:number, InstCt:number, InstRate:number, AvgRate:number, CtPctAvg:percent",
}, ", ")

---@param self table
---@param _text string
---@param _file string
local function read_long(self, _text, _file)
  local ad = require("classad").from_long(_text)
  if ad then
    require("snapshots").add(self, ad, _file)
  end
end

---@param self table
---@param _text string a list of ads, or one
---@param _file string
local function read_json(self, _text, _file)
  local objects, problem = json.decode(_text)
  if type(objects) ~= "table" then
    fail("the JSON is not a list of ads: " .. (problem or "it is a single value"))
    return damaged("ads were lost")
  end
  for _, object in ipairs(getmetatable(objects) == "list" and objects or { objects }) do
    require("snapshots").add(self, require("classad").from_json(type(object) == "table" and object or {}), _file)
  end
end

return format {
  about = "HTCondor daemon statistics: two or more snapshots from condor_status -long or -json",
  plain_text = true,
  options = { attrs = { about = "more counters to list, by attribute name", value = "A,B" } },

  kind { "probe", "Item", COLUMNS, "type, name, t_old:time, t_new:time, latest:bool", time = "t_new" },
  kind {
    "health",
    "type, name, t_old:time, t_new:time, seconds:duration, clock, swapped:bool, restarted:bool, latest:bool",
    "duty_cycle_pct:percent, duty_source, ops_per_second:number, lifetime_duty_cycle_pct:percent",
    "recent_duty_cycle_pct:percent, image_kib:number, rss_kib:number, sys_cpu_s:duration, user_cpu_s:duration",
    "recent_seconds:duration, loop_seconds, probes:int, place:id",
    time = "t_new",
  },
  kind { "ad", "type, name, time:time, attributes:int" },

  detect = function(head)
    for _, mark in ipairs(DAEMON_MARKS) do
      local at = head:find(mark, 1, true)
      if at and head:find("^[\"']?%s*[=:>]", at + #mark) then
        return true
      end
    end
    return head:find('MyType = "Scheduler"', 1, true) ~= nil
  end,

  header = function(head)
    local syntax = require("classad").syntax(head)
    if syntax == "xml" or syntax == "new" then
      refuse(
        ("these ads are in the %s syntax; query with -long or -json"):format(syntax == "xml" and "XML" or "-long:new")
      )
    end
    return { json = syntax == "json" }
  end,
  layout = function(header)
    if header.json then
      return { block { ends = regex [=[^\]|^\[.*\]\s*$]=], read_json } }
    end
    return { block { ends = regex [[^\s*$|^\*\*\*]], read_long } }
  end,

  state = "run",
  start = function(_, kinds)
    return { daemons = {}, by_label = {}, paths = {}, ads = 0, lists_ads = kinds.ad }
  end,
  finish = function(self)
    require("snapshots").finish(self)
  end,

  top = {
    from = "probe",
    where = "latest",
    keep = "type, name, Item, " .. COLUMNS:gsub(":%a+", ""),
    sort = "InstRt",
    brief = "type, Item, InstRt, InstAvg, InstRate, TotAvg, TotMax",
    notable = NOTABLE,
    tables = {
      health = { from = "health", where = "latest", keep = true, unfiltered = true },
      ads = { from = "ad", keep = "type, name, attributes", unfiltered = true },
    },
    head = function(tables, ranked)
      return require("snapshots").health_block(tables, ranked)
    end,
  },

  examples = {
    {
      'MyType = "Scheduler"\nMyCurrentTime = 100\nDCfsync = 10\nDCfsyncRuntime = 1.0\n\n'
        .. 'MyType = "Scheduler"\nMyCurrentTime = 160\nDCfsync = 40\nDCfsyncRuntime = 2.5\n',
      { Item = "fsync", InstRt = 1.5, InstAvg = 0.05, InstRate = 0.5 },
    },
  },
}
