-- A drop-in for MPICH's irlog2rlog, which merges the ranks' .irlog files into the .rlog that Jumpshot reads.

local USAGE = [[
Usage: irlog2rlog OUT.rlog IN.irlog...
       irlog2rlog OUT.rlog N           for log0.irlog to log<N-1>.irlog in this folder]]

local MOST_RANKS, LONGEST_SECTION = 1 << 22, (1 << 31) - 1

-- A killed job logs no event for the calls that it was in, so some levels may be empty, but never this many.
local MOST_EMPTY_LEVELS = 4096

---@param path string
---@param head? string
---@return boolean
local function is_irlog(path, head)
  for _, layout in ipairs(head and #head >= 8 and { "<i4i4", ">i4i4" } or {}) do
    local record, length = layout:unpack(head)
    if record == 5 and (length == 80 or length == 72) then
      return true
    end
  end
  return path:find("%.irlog$") ~= nil
end

---@param arguments string[]
---@param head fun(index: integer): string?
---@return table
local function parse_arguments(arguments, head)
  local out, inputs = arguments[1], table.move(arguments, 2, #arguments, 1, {})
  if not out or out == "-h" or out == "--help" then
    return {}
  elseif out:find("^%-") then
    return { problem = ("there is no option %s"):format(encode.printable(out)) }
  elseif is_irlog(out, head(1)) then
    return { problem = encode.printable(out) .. " is an .irlog, so it cannot be the output, which comes first" }
  elseif #inputs == 0 then
    return { problem = "there are no inputs" }
  elseif #inputs == 1 and inputs[1]:find("^%d+$") then
    local count = tonumber(inputs[1])
    if count < 1 or count > MOST_RANKS then
      return { problem = ("N must be from 1 to %d"):format(MOST_RANKS) }
    end
    for rank = 0, count - 1 do
      inputs[rank + 1] = ("log%d.irlog"):format(rank)
    end
  end
  return { inputs = inputs, options = { write = out } }
end

---@param name string
---@param length integer
---@return string
local function section_head(name, length)
  if length > LONGEST_SECTION then
    refuse(("there are too many %s for a .rlog; the reports can read the .irlog files themselves"):format(name))
  end
  return string.pack("<i4i4", require("rlog.file").SECTION[name], length)
end

---In the reverse of the order in which they first appeared, as the original has them.
---@param trace RlogTrace
---@param write fun(...: string|Spool)
local function write_states(trace, write)
  local size = trace.state_size or 72
  local states = spools.new(require("rlog.file").STATE[size])
  for i = #trace.ids, 1, -1 do
    states:add(trace.states[trace.ids[i]])
  end
  write(section_head("states", size * #states), states)
end

---@param rank integer
---@param events Spool
---@param write fun(...: string|Spool)
---@return string progress
local function write_events(rank, events, write)
  local total, levels, count = #events, {}, 0
  for _, part in ipairs(events:group("level")) do
    local level = part:get(1).level
    if level < 0 or level >= total + MOST_EMPTY_LEVELS then
      refuse(("rank %d has an event at level %d, which cannot be right"):format(rank, level))
    end
    levels[level], count = part, math.max(count, level + 1)
  end
  write(section_head("events", 8 + 4 * count + 32 * total), string.pack("<i4i4", rank, count))
  local progress = {}
  for level = 0, count - 1 do
    write(string.pack("<i4", levels[level] and #levels[level] or 0))
    progress[level + 1] = ("writing event level %d:%d\n"):format(rank, level)
  end
  for level = 0, count - 1 do
    write(levels[level] or "")
  end
  return table.concat(progress)
end

---@param trace RlogTrace
---@param summary table
---@return table?
local function range_note(trace, summary)
  local joined = require("traces").ranks(trace.comm_ranks)
  local text = "ranks %d to %d started the job, but the events are from ranks %d to %d"
  local differs = joined[1] and (joined[1] ~= summary.min_rank or joined[#joined] ~= summary.max_rank)
  return differs and note(text:format(joined[1], joined[#joined], summary.min_rank, summary.max_rank)) or nil
end

return report {
  about = "Drop-in for MPICH's irlog2rlog: merges .irlog files into one .rlog",
  usage = USAGE,
  arguments = parse_arguments,
  format = "rlog",

  tables = function()
    return { summary = { from = "trace", keep = true }, repeated = require("traces").REPEATED }
  end,

  write = function(tables, write, context)
    local trace, summary, traces = context.state, tables.summary[1], require "traces"
    if not summary or summary.events == 0 then
      refuse("there are no events in the inputs, so nothing was written")
    end
    context.say("reading the arrows from all the input files.\n")
    for _, path in ipairs(trace.paths) do
      context.say(("reading irlog file: %s\n"):format(encode.printable(path)))
    end
    context.say("writing header.\nwriting states.\n")
    write(section_head("header", 8), string.pack("<i4i4", summary.min_rank, summary.max_rank))
    write_states(trace, write)
    if trace.arrows then
      context.say("writing arrows.\n")
      write(section_head("arrows", 40 * #trace.arrows), trace.arrows)
    end
    for _, rank in ipairs(traces.ranks(trace.events)) do
      context.say(write_events(rank, trace.events[rank], write))
    end
    return { range_note(trace, summary), traces.repeated_note(tables.repeated) }
  end,

  examples = {
    {
      require "rlog.example",
      format = "rlog",
      text = string.pack("<i4i4i4i4i4i4xxxxxxxxdd", 2, 40, 1, 0, 7, 64, 2, 3), -- the arrows
    },
  },
}
