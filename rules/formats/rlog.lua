-- MPICH's RLOG traces: one .irlog for each rank, or the .rlog that they were merged into.
-- lib/rlog/file.lua reads the bytes, and lib/traces.lua turns calls and arrows into spans and messages.

-- The first type and length, in either byte order: a header section, or a state of either size.
local OPENINGS = {}
for _, order in ipairs { "<", ">" } do
  for _, opening in ipairs { { 0, 8, "rlog" }, { 5, 80, "irlog" }, { 5, 72, "irlog" } } do
    OPENINGS[string.pack(order .. "i4i4", opening[1], opening[2])] = opening[3]
  end
end

local SIDES = { [true] = { side = "send" }, [false] = { side = "receive" } }

---@param head string
---@param file table
---@return boolean
local function detect(head, file)
  local form = OPENINGS[head:sub(1, 8)]
  if form == "rlog" and #head >= 20 then
    return string.unpack(head:byte(5) == 8 and "<i4" or ">i4", head, 17) == 1 -- the states follow the header
  end
  return form ~= nil or #head < 8 and file.path:find("%.irlog$") ~= nil
end

---A run's folder often holds its trace twice.
---@param paths string[]
---@return table<string, string>
local function skip_merged(paths)
  local merged, unmerged = {}, false
  for _, path in ipairs(paths) do
    local extension = path:match("%.(i?rlog)$") or path:match("%.(i?rlog)%.%w+$")
    merged[path] = extension == "rlog" and "of merged traces, since there are .irlog files too" or nil
    unmerged = unmerged or extension == "irlog"
  end
  return unmerged and merged or {}
end

---@param self RlogTrace
---@param input any
---@param file table
local function read(self, input, file)
  local part = require("rlog.file").read(input, file)
  emit("file", part)
  emit("state", part.states)
  emit("comm", part.comms)
  emit("half", part.halves, "is_send", function(is_send)
    return SIDES[is_send == 1]
  end)
  self:add(part)
end

---@param self RlogTrace
local function finish(self)
  if self.kinds.trace or self.kinds.message then
    self:pair()
    emit("trace", self:summary())
  end
  if self.kinds.span or self.kinds.message then
    require("traces").emit(self.events, self.kinds.message and self:messages(), function(id)
      return self.states[id] and self.states[id].name or "state_" .. id
    end)
  end
  if self.kinds.message then
    self:emit_unpaired()
  end
end

return format {
  about = "MPICH's binary MPI traces: .irlog and .rlog",
  binary = true,
  detect = detect,
  skip = skip_merged,
  options = {
    infer_wildcards = { type = "flag", about = "guess which send each receive from any source or tag took" },
  },

  kind {
    "span",
    "rank:id, id:id, name, start:duration, end:duration, duration:duration, inclusive:duration, exclusive:duration",
    "mpi_time:duration, level, depth, stack, recursive, outer_mpi",
    fields = {
      inclusive = "choose(recursive, 0, duration)",
      mpi_time = "choose(outer_mpi, duration, 0)",
    },
  },
  kind {
    "message",
    "number:id, status, src:id, dest:id, tag:id, length, sent:duration, received:duration, left",
    "call, call_start:duration, call_end:duration, measurable, awaited, wait:duration",
    fields = { wait = "choose(awaited, greatest(least(sent, call_end) - call_start, 0), measurable, 0)" },
  },
  kind { "half", "rank:id, side, peer:id, tag:id, length, at:duration" },
  kind { "state", "id:id, name, colour" },
  kind { "comm", "rank:id, handle:id" },
  kind { "rank", "rank:id, events" },
  kind { "file", "path, form, byte_order, state_size, bytes:size, records, complete, ignored_bytes:size" },
  kind { "trace", "min_rank:id, max_rank:id, events, arrows, paired_only, stamped_on_entry" },

  -- Calls nest within a file, so files can be read side by side unless their messages must meet.
  state = function(kinds)
    return (kinds.message or kinds.trace) and "run" or "file"
  end,
  start = function(_, kinds)
    return require("rlog.trace").new(kinds)
  end,
  read = read,
  finish = finish,

  report = "profile",
  top = { from = "span", by = "name", show = "sum(exclusive), sum(inclusive), count, max(duration)" },

  examples = {
    { require "rlog.example", { rank = 0, name = "MPI_Recv", start = 0, duration = 3, mpi_time = 3 } },
  },
}
