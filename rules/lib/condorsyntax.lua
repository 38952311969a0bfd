-- The three syntaxes of an HTCondor event log. Each gives the same fields, named as the JSON and XML logs name them.
local syntax = {}

---@class EventSyntax
---@field starts RulePattern
---@field ends RulePattern
---@field parts table[] a line's pattern and splits
---@field fields table<string, any>

-- Not anchored, because after a write that was cut short the next event starts in mid-line.
local HEADER = [[(?<code>\d{3}) \((?<cluster>-?\d+)\.(?<proc>-?\d+)\.-?\d+\) ]]
  .. [[(?:(?<_undated>\d\d/\d\d \d\d:\d\d:\d\d)(?:\.\d+)?(?<_utc>Z)?|(?<_dated>\d{4}-\d\d-\d\d[ T]\d\d:\S+))]]

-- The body of an eviction or a termination. The table ends at the first line that is not a row.
local RUN_END = [[(?x)
  ^(?:\s*\(1\)\ Normal\ termination\ \(return\ value\ (?<ReturnValue>-?\d+)
    | \s*\(0\)\ Abnormal\ termination\ \(signal\ (?<TerminatedBySignal>\d+))?
  (?:(?:.*+\n)*?\s*+(?<RunRemoteUsage>Usr\ [^-\n]*+)-\ +Run\ Remote\ Usage)?
  (?:(?:.*+\n)*?\s*+Partitionable\ Resources\ *:(?<_headings>.*)
    (?:\n++[\ \t]++(?:Cpus\ [^:\n]*+:(?<_Cpus>.*) | Disk\ [^:\n]*+:(?<_Disk>.*) | Memory\ [^:\n]*+:(?<_Memory>.*)
                    | [^:\n]+\ :.*))*)?]]

local COLUMNS = { "Usage", "Request", "Allocated" }

---A row of the resource table with `-` in its blank cells. Each number is under the heading that ends nearest to it.
---@param cells string what follows the colon
---@param headings string likewise
---@return string
function syntax.fill_blanks(cells, headings)
  local first, first_end, second, second_end = cells:match("^ *(%S*)() *(%S*)()")
  local found = { "-", "-", "-" }
  if tonumber(first) and tonumber(second) and not headings:find("Allocated", 1, true) then
    return first .. " " .. second .. " -"
  end
  for after, cell in pairs { [second_end] = tonumber(second) and second, [first_end] = tonumber(first) and first } do
    local nearest, least = 1, math.huge
    for i, word in ipairs(COLUMNS) do
      local distance = math.abs((headings:find(word, 1, true) or math.huge) + #word - after)
      if distance < least then
        nearest, least = i, distance
      end
    end
    found[nearest] = cell
  end
  return table.concat(found, " ")
end

---@param resource string
---@return string expression for its three cells
local function row_of(resource)
  local row =
    [[choose(ROW ~= nil, coalesce(capture(ROW, "^ *+([\d.]++ +[\d.]++ +[\d.]++)"), fill_blanks(ROW, _headings)))]]
  return (row:gsub("ROW", "_" .. resource))
end

---@return EventSyntax
function syntax.text()
  return {
    starts = regex(HEADER),
    ends = template "...{$}",
    parts = {
      regex(HEADER),
      split { "_rest", regex(RUN_END) },
      split { "_cpus", "{} {RequestCpus} {Cpus}" },
      split { "_disk", "{DiskUsage} {RequestDisk} {Disk}" },
      split { "_memory", "{_memory_used} {RequestMemory} {Memory}" },
      split { "_rest", regex [[(?m)^\s*Code (?<HoldReasonCode>-?\d+) Subcode (?<HoldReasonSubCode>-?\d+)]] },
    },
    fields = {
      time = [[coalesce(choose(_utc == nil, time(_undated, "%m/%d %H:%M:%S")),
                        time(_undated .. _utc, "%m/%d %H:%M:%S%z"), floor(time(_dated)))]],
      _cpus = row_of "Cpus",
      _disk = row_of "Disk",
      _memory = row_of "Memory",
      MemoryUsage = [[choose(code == 6, capture(_rest, "(\d+) +- +MemoryUsage"), _memory_used)]],
      LogNotes = "_rest",
      _reason = [[capture(_rest, "^\n*+[ \t]++(?!Code \d+ Subcode)(.*\S)")]],
    },
  }
end

---@return EventSyntax
function syntax.json()
  return {
    starts = template "{{",
    ends = regex [[^}|^{.*}\s*$]],
    parts = { json_fields { any_case = true } },
    fields = { code = "EventTypeNumber", time = "floor(time(EventTime))", _reason = "coalesce(HoldReason, Reason)" },
  }
end

local XML_ATTRIBUTES = [[EventTypeNumber Cluster Proc EventTime LogNotes Reason HoldReason HoldReasonCode
  HoldReasonSubCode ReturnValue TerminatedBySignal RunRemoteUsage RequestCpus Cpus DiskUsage RequestDisk MemoryUsage
  RequestMemory Memory]]
local ENTITIES = { lt = "<", gt = ">", amp = "&", quot = '"', apos = "'" }

---@return EventSyntax
function syntax.xml()
  local parts = { "<c>" }
  for name in XML_ATTRIBUTES:gmatch("%S+") do
    table.insert(parts, split { "_text", regex(([[<a n="%s">\s*<[irs]>(?<%s>[^<]*)]]):format(name, name)) })
  end
  return {
    starts = template "<c>",
    ends = regex [[^</c>|^<c>.*</c>\s*$]],
    parts = parts,
    fields = {
      code = "EventTypeNumber",
      cluster = "Cluster",
      proc = "Proc",
      time = "floor(time(EventTime))",
      _reason = function(HoldReason, Reason)
        local reason = HoldReason or Reason
        return reason and (reason:gsub("&(%a+);", ENTITIES))
      end,
    },
  }
end

return syntax
