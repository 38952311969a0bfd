-- RLOG files gathered into one trace: the states, each rank's events, and sends paired with their receives.
local rlogfile = require "rlog.file"
local traces = require "traces"

local NO_PROCESS, ANY_SOURCE, ANY_TAG = -1, -2, -1

---@class RlogTrace
---@field kinds table<string, boolean> those that the run reads
---@field paths string[]
---@field states table<integer, table> by id
---@field ids integer[] in the order of their first appearance
---@field state_size? integer
---@field events table<integer, Spool> by rank, in the order read
---@field comm_ranks table<integer, boolean>
---@field arrows? Spool absent if there were no sends or receives
---@field unpaired Spool
---@field private halves Spool[]
---@field private merged Spool[] arrows that were paired before
---@field private paired_only boolean
---@field private stamped_on_entry boolean
local Trace = {}
Trace.__index = Trace

---@param kinds table<string, boolean>
---@return RlogTrace
function Trace.new(kinds)
  local trace = { kinds = kinds, paths = {}, states = {}, ids = {}, events = {}, comm_ranks = {}, halves = {} }
  trace.merged, trace.paired_only, trace.stamped_on_entry = {}, false, false
  return setmetatable(trace, Trace)
end

-- Every rank repeats the same hundreds of states, so the last list is remembered by its bytes.
local last_bytes, last_list = "", {}

---@param states Spool
function Trace:add_states(states)
  local bytes = states:bytes()
  if bytes ~= last_bytes then
    local list = {}
    for i = 1, #states do
      list[i] = states:get(i)
    end
    last_bytes, last_list = bytes, list
  end
  local by_id, ids = self.states, self.ids
  for _, state in ipairs(last_list) do
    ids[#ids + 1] = not by_id[state.id] and state.id or nil
    by_id[state.id] = state
  end
  states:close()
end

---@param part RlogPart
function Trace:add(part)
  table.insert(self.paths, part.path)
  self:add_states(part.states)
  self.state_size = part.state_size and math.max(part.state_size, self.state_size or 0) or self.state_size
  self.stamped_on_entry = self.stamped_on_entry or part.state_size == 64
  self.paired_only = self.paired_only or part.form == "rlog"
  for i = 1, #part.comms do
    self.comm_ranks[part.comms:get(i).rank] = true
  end
  for _, events in ipairs(part.events:group("rank")) do
    local rank = events:get(1).rank
    emit("rank", { rank = rank, events = #events })
    self.events[rank] = self.events[rank] and self.events[rank]:take(events) or events
  end
  table.insert(self.merged, part.arrows)
  if #part.halves > 0 and (self.kinds.message or self.kinds.trace) then
    table.insert(self.halves, part.halves)
  else
    part.halves:close()
  end
end

---The n-th send from one rank to another with one tag belongs to the n-th such receive, whatever the clocks say.
function Trace:pair()
  local arrows, unpaired = spools.pair(self.halves[1] and self.halves or { spools.new(rlogfile.HALF) }, "at", {
    side = "is_send",
    keys = "rank, peer, tag",
    closing_keys = "peer, rank, tag",
    either_order = true,
    into = rlogfile.ARROW,
    fields = { src = "rank", dest = "peer", direction = "#", start = "first.at", ["end"] = "second.at" },
  })
  self.unpaired = unpaired
  table.insert(self.merged, self.halves[1] and arrows)
  self.arrows = self.merged[2] and spools.merge(self.merged, "end") or self.merged[1]
end

---@return table
function Trace:summary()
  local ranks, events = traces.ranks(self.events), 0
  for _, rank in ipairs(ranks) do
    events = events + #self.events[rank]
  end
  return {
    min_rank = ranks[1],
    max_rank = ranks[#ranks],
    events = events,
    arrows = self.arrows and #self.arrows or 0,
    paired_only = self.paired_only,
    stamped_on_entry = self.stamped_on_entry,
  }
end

---@param is_send integer
---@param peer integer
---@param tag integer
---@return string
local function status_of(is_send, peer, tag)
  if peer == NO_PROCESS then
    return "null"
  elseif is_send == 1 then
    return "unmatched_send"
  end
  return (peer == ANY_SOURCE or tag == ANY_TAG) and "wildcard_receive" or "unmatched_receive"
end

---Each unmatched send waits in four queues: one for each way that a receive could ask for it.
---@param halves table[]
---@return table<string, table>
local function queue_sends(halves)
  local queues = {}
  for _, half in ipairs(halves) do
    for _, source in ipairs(half.status == "unmatched_send" and { half.rank, ANY_SOURCE } or {}) do
      for _, tag in ipairs { half.tag, ANY_TAG } do
        local key = ("%d %d %d"):format(half.peer, source, tag)
        queues[key] = queues[key] or { next = 1 }
        table.insert(queues[key], half)
      end
    end
  end
  return queues
end

---Gives each wildcard receive the earliest unmatched send that fits it.
---@param messages Spool
function Trace:infer_wildcards(messages)
  local halves = {}
  for i = 1, #self.unpaired do
    local half = self.unpaired:get(i)
    halves[i], half.status = half, status_of(half.is_send, half.peer, half.tag)
  end
  local queues = queue_sends(halves)
  for _, half in ipairs(halves) do
    local queue = half.status == "wildcard_receive" and queues[("%d %d %d"):format(half.rank, half.peer, half.tag)]
    while queue and queue[queue.next] and queue[queue.next].taken do
      queue.next = queue.next + 1
    end
    local send = queue and queue[queue.next]
    if send then
      send.taken, half.taken = true, true
      local message = { number = #messages + 1, src = send.rank, dest = half.rank, tag = send.tag, guessed = 1 }
      message.length, message.sent, message.received = send.length, send.at, half.at
      message.direction = half.at and send.at and half.at < send.at and 1 or 0
      messages:add(message)
    end
  end
  self.unpaired:close()
  for _, half in ipairs(halves) do
    if not half.taken then
      self.unpaired:add(half)
    end
  end
end

---Moves the arrows to a spool of messages. An arrow starts at its earlier half, which for a left one is the receive.
---@return Spool
function Trace:messages()
  local messages, arrows = spools.new(traces.MESSAGE), self.arrows or spools.new(rlogfile.ARROW)
  for _, part in ipairs(arrows:repack(rlogfile.ARROW .. ", number:u4, x4", { number = "#" }):group("direction")) do
    local left = part:get(1).direction == 1
    messages:take(
      part:repack(traces.MESSAGE, { sent = left and "end" or "start", received = left and "start" or "end" })
    )
  end
  if options.infer_wildcards then
    self:infer_wildcards(messages)
  end
  return messages
end

function Trace:emit_unpaired()
  for _, part in ipairs(self.unpaired:group("is_send")) do
    local is_send = part:get(1).is_send
    if is_send == 1 then
      part:repack("src:i4, dest:i4, tag:i4, length:i4, sent:f8", { src = "rank", dest = "peer", sent = "at" })
    else
      part:repack("src:i4, dest:i4, tag:i4, received:f8", { src = "peer", dest = "rank", received = "at" })
    end
    emit("message", part, is_send == 1 and "dest, tag" or "src, tag", function(peer, tag)
      return { status = status_of(is_send, peer, tag) }
    end)
    part:close()
  end
end

return Trace
