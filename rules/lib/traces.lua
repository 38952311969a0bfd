-- From the timed calls and paired messages of a parallel program to `span` and `message` records.
local traces = {}

local SPAN = "path:u4, state:i4, x4, level:i4, start:f8, end:f8, duration:f8, exclusive:f8"
local DEEPEST_STACK = 100

-- A format fills the fields up to `guessed`. `direction` is 1 where the receive came first.
traces.MESSAGE = "src:i4, dest:i4, tag:i4, length:i4, direction:i4, number:u4, sent:f8, received:f8, guessed:u4,"
  .. "latest:u4, call_start:f8, call_end:f8, call_number:u4, call_path:u4"

---@param ... table<integer, any>
---@return integer[] their keys, in order
function traces.ranks(...)
  local ranks, seen = {}, {}
  for _, by_rank in ipairs { ... } do
    for rank in pairs(by_rank) do
      ranks[#ranks + 1] = not seen[rank] and rank or nil
      seen[rank] = true
    end
  end
  table.sort(ranks)
  return ranks
end

---@class CallPath what all spans with the same chain of callers have in common
---@field rank? integer
---@field id integer
---@field name string
---@field depth integer
---@field stack? string
---@field recursive boolean
---@field outer_mpi boolean
---@field in_mpi boolean
---@field callers? table a chain of the distinct ids up to here

---@param id integer
---@param name string
---@param parent? CallPath
---@return CallPath
local function new_call(id, name, parent)
  local callers, is_mpi = parent and parent.callers, name:find("^MPI_") ~= nil
  local same = callers
  while same and same.id ~= id do
    same = same.outer
  end
  local depth, in_mpi = parent and parent.depth + 1 or 0, parent ~= nil and parent.in_mpi
  return {
    id = id,
    name = name,
    depth = depth,
    stack = depth < DEEPEST_STACK and (parent and parent.stack .. " > " .. name or name) or nil,
    recursive = same ~= nil,
    outer_mpi = is_mpi and not in_mpi,
    in_mpi = is_mpi or in_mpi,
    callers = same and callers or { id = id, outer = callers },
  }
end

---Nests one rank's events by their times, since the levels that tracers record cannot be trusted.
---@param rank integer
---@param events Spool
---@param name_of fun(id: integer): string
---@return CallPath[] by path
local function emit_spans(rank, events, name_of)
  local paths, senseless = events:sort("start, end desc, level"):repack(SPAN, { state = "id" }):nest("state")
  if senseless > 0 then
    damaged("some calls end before they start, or have no time", ("%d on rank %d"):format(senseless, rank))
  end
  local calls = {}
  for i = 1, #paths do
    local path = paths:get(i)
    calls[i] = new_call(path.key, name_of(path.key), calls[path.parent])
    calls[i].rank = rank
  end
  emit("span", events, "path", function(path)
    return calls[path]
  end)
  return calls
end

---Of the messages that one call received, the one sent last is what it waited for.
---@param messages Spool to one rank
---@param spans Spool
---@param calls CallPath[]
local function emit_messages(messages, spans, calls)
  local fields = { call_start = "start", call_end = "end", call_number = "#", call_path = "path" }
  messages:sort("received"):locate("received", spans, fields)
  messages:sort("number"):mark("latest", "call_number", "sent desc")
  emit(
    "message",
    messages,
    "call_path, direction, guessed, latest, src, dest",
    function(path, direction, guessed, latest)
      local name = calls[path] and calls[path].name
      local measurable = name ~= nil and not name:find("Irecv$") -- that only posts a receive
      return {
        status = guessed == 1 and "inferred" or "matched",
        left = direction == 1,
        call = name,
        measurable = measurable,
        awaited = measurable and latest == 1,
      }
    end
  )
end

---Emits each rank's spans and then the messages that it received. The spools are left empty.
---@param events table<integer, Spool> by rank, with `id`, `level`, `start` and `end`
---@param messages? Spool
---@param name_of fun(id: integer): string
function traces.emit(events, messages, name_of)
  local received = {}
  for _, part in ipairs(messages and messages:group("dest") or {}) do
    received[part:get(1).dest] = part
  end
  for _, rank in ipairs(traces.ranks(events, received)) do
    local spans <close> = events[rank] or spools.new "id:i4, level:i4, start:f8, end:f8"
    local own <close> = received[rank]
    local calls = emit_spans(rank, spans, name_of)
    if own then
      emit_messages(own, spans, calls)
    end
  end
end

-- For reports: a table that finds ranks which several files hold, and what to say of them.
traces.REPEATED = { from = "rank", by = "rank", show = "count", having = "count > 1", sort = false, unfiltered = true }

---@param repeated table[]
---@return table?
function traces.repeated_note(repeated)
  local text = "Rank %s is in more than one input, so the figures may mix several runs or count one twice."
  return repeated[1] and note(text:format(repeated[1].rank))
end

return traces
