-- Syslog files, in three forms:
--   Jan  2 07:40:35 host app[pid]: message
--   2027-01-02T07:40:35.959350+01:00 host app[pid]: message
--   <38>1 2027-01-02T07:40:35+01:00 host app pid msgid [structured data] message

local MONTH = "(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)"
local STAMP = MONTH .. [[ +\d\d? \d\d:\d\d:\d\d(?:\.\d+)?|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\S*]]
local JOURNAL_REMARK = "-- (?:Boot |Reboot |Logs begin|Journal begins|No entries)"

local CLASSIC = regex(
  [[(?s)^(?:<(?<_priority>\d{1,3})>)?(?<time>]]
    .. STAMP
    .. [[) +(?<host>\S+) *(?<app>[^ :\[]+)?(?:\[(?<pid>[^\] ]*)\])?:? *(?<_first>.*)]]
)
local RFC_5424 = regex(
  [[(?s)^<(?<_priority>\d{1,3})>1 (?<time>\S+) (?<host>\S+) (?<app>\S+) (?<pid>\S+) (?<msgid>\S+) ]]
    .. [[(?:-|(?<_groups>(?:\[(?:[^\]"]++|"(?:[^"\\]++|\\.)*+")*+\])++))(?: +(?:\xef\xbb\xbf)? *|$)(?<_first>.*)]]
)

---`[id key="value"]...` as a list of `{ id, { { key, value }... } }`, since both ids and keys may repeat.
---@param _groups string
---@return table
local function structured_data(_groups)
  local groups = list {}
  local hidden = _groups:gsub('\\([\\"%]])', function(byte) -- so that a quote always ends a value
    return ("\n%02x"):format(byte:byte())
  end)
  for before, value in (hidden .. '""'):gmatch('([^"]*)"([^"]*)"') do
    for id in before:gmatch("%[([^ %]]*)") do
      table.insert(groups, list { id, list {} })
    end
    local key = before:match("([^ ]*)=$")
    if key then
      value = value:gsub("\n(%x%x)", function(code)
        return string.char(tonumber(code, 16))
      end)
      table.insert(groups[#groups][2], list { key, value })
    end
  end
  return groups
end

local LEVELS = " trace debug info notice warn warning error fatal critical stdout stderr "

---Many programs' own logs start with an ISO stamp too, so that form must go on with a host and a tag.
---@param text string
---@return boolean? fits nil if the line has no stamp
local function is_syslog(text)
  local host, rest = text:match("^%d%d%d%d%-%d%d%-%d%dT%d%d:%d%d:%S+ (%S+) ?(.*)")
  if host then
    local is_host = host:find("^[%w_:(][%w_.:)-]*$") and not LEVELS:find(" " .. host:lower() .. " ", 1, true)
    return is_host and (rest:find("^[^ :%[]+:") or rest:find("^[^ :%[]+%[%d+%]")) ~= nil or false
  end
  host = text:match("^%u%l%l +%d%d? %d%d:%d%d:%d%d[%d.]* (%S+)")
  if host then
    return not host:find("[%[=]")
      and not host:find("^%d%d%d%d$")
      and not LEVELS:find(" " .. host:lower() .. " ", 1, true)
  end
  return (text:find("^<%d+>1 [%d-]") or text:find("^<%d+>%u%l%l +%d") or text:find("^<%d+>%d%d%d%d%-")) and true
end

return format {
  about = "Syslog: the traditional form, rsyslog's ISO form and RFC 5424",
  plain_text = true,
  general = true,
  every_line = true,

  detect = function(head)
    local votes, seen = 0, 0
    for text in head:gmatch("[^\n]+", head:find("[^\0]")) do
      local fits = is_syslog(text)
      votes, seen = votes + (fits and 1 or fits == false and -1 or 0), seen + 1
      if math.abs(votes) == 3 or seen == (votes == 0 and 8 or 40) then
        break
      end
    end
    return votes > 0 and 3
  end,

  -- A line with no stamp goes on with the message before it.
  starts = regex(
    [[^(?:<\d{1,3}>1 |(?:<\d{1,3}>)?(?:]] .. STAMP .. ") |" .. JOURNAL_REMARK .. "|" .. require("prompt").REGEX .. ")"
  ),

  kind { "message", "time:time, host, app, pid, facility:id, severity:id, msgid, sd:any, message" },
  line { "message", CLASSIC },
  line {
    "message",
    RFC_5424,
    types = {
      time = { "time", null = "-" },
      host = { "text", null = "-" },
      app = { "text", null = "-" },
      pid = { "text", null = "-" },
      msgid = { "text", null = "-" },
    },
    fields = { sd = "choose(_groups ~= nil, _sd)", _sd = pure(structured_data) },
  },
  line { regex("^" .. JOURNAL_REMARK), when = "_rest == nil" },

  fields = {
    facility = "int(_priority) // 8",
    severity = "int(_priority) % 8",
    message = [[choose(_rest == nil, _first, _first .. "\n" .. _rest)]],
  },

  top = { by = "app", show = "count, distinct(host) as hosts, min(time) as first, max(time) as last" },

  examples = {
    {
      "2027-01-02T07:40:35+01:00 node1 postfix/smtpd[771]: connect\n\tfrom afar",
      { time = 1798872035, host = "node1", app = "postfix/smtpd", pid = "771", message = "connect\n\tfrom afar" },
    },
    { "<38>Jan  2 07:40:35 node1 kernel: oops", { facility = 4, severity = 6, app = "kernel", message = "oops" } },
    {
      '<130>1 2027-01-02T06:40:35Z node1 quota - FULL [q@32473 fs="/a \\"b\\""] at 99%',
      { severity = 2, msgid = "FULL", sd = { { "q@32473", { { "fs", '/a "b"' } } } }, message = "at 99%" },
    },
  },
}
