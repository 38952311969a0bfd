-- Spans and messages as Chrome's trace JSON, which Perfetto opens. Each rank is a process.

---Viewers count whole nanoseconds. Rounding both ends of a call to those keeps it inside its caller.
---@param seconds string
---@return string
local function nanoseconds(seconds)
  return ("round(%s * 1e9)"):format(seconds)
end

local CALL = ('"X" as ph, name, rank as pid, rank as tid, %s / 1000 as ts, (%s - %s) / 1000 as dur'):format(
  nanoseconds("start"),
  nanoseconds("`end`"),
  nanoseconds("start")
)

---One end of an arrow. Arrows must run forward in time, so one whose receive came first starts there, and says so.
---@param phase string
---@param at_sender string
---@return table
local function arrow_end(phase, at_sender)
  local rank = ("choose(%s, src, dest)"):format(at_sender)
  local columns = {
    phase,
    'choose(received < sent, "message (receive first)", "message") as name, status as cat, number as id',
    ("%s as pid, %s as tid"):format(rank, rank),
    nanoseconds(("choose(%s, sent, received)"):format(at_sender)) .. " / 1000 as ts",
    "src, dest, tag, length",
  }
  return {
    from = "message",
    where = "sent ~= nil and received ~= nil",
    keep = table.concat(columns, ", "),
    stream = true,
  }
end

---@param names string[]
---@return string[]
local function pieces(names)
  local texts, ending = {}, "},\n"
  for i, name in ipairs(names) do
    texts[i] = ('%s"%s":'):format(i == 1 and "{" or name == "src" and ',"args":{' or ",", name)
    ending = name == "src" and "}" .. ending or ending
  end
  table.insert(texts, ending)
  return texts
end

local TRACK = '{"ph":"M","name":"process_name","pid":%s,"args":{"name":%s}},\n'
  .. '{"ph":"M","name":"process_sort_index","pid":%s,"args":{"sort_index":%d}}'

return report {
  about = "Calls and message arrows as Chrome trace JSON, for Perfetto",
  over = "span",

  tables = function()
    return {
      calls = { from = "span", where = "`end` >= start", keep = CALL, stream = true },
      arrow_starts = arrow_end('"s" as ph', "sent <= received"),
      arrow_ends = arrow_end('"f" as ph, "e" as bp', "received < sent"),
      ranks = { from = "span", by = "rank", show = "count", sort = false, unfiltered = true },
      repeated = require("traces").REPEATED,
    }
  end,

  stream = {
    style = "json",
    pieces = pieces,
    head = function()
      return '{"displayTimeUnit":"ns","traceEvents":[\n'
    end,
  },

  write = function(tables, write)
    if #tables.ranks == 0 then
      refuse("there are no events to export")
    end
    for i, row in ipairs(tables.ranks) do
      local pid = json.encode(row.rank)
      write(TRACK:format(pid, json.encode("rank " .. pid), pid, i), i < #tables.ranks and ",\n" or "\n]}\n")
    end
    return { require("traces").repeated_note(tables.repeated) }
  end,

  examples = {
    {
      require "rlog.example",
      format = "rlog",
      text = '{"ph":"X","name":"MPI_Send","pid":1,"tid":1,"ts":2000000,"dur":500000}',
    },
  },
}
