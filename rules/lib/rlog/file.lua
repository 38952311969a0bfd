-- The bytes of RLOG traces. Both kinds of file are a run of (type, length, body), in the writer's byte order.
local rlogfile = {}

rlogfile.EVENT = "rank:i4, id:i4, x4, level:i4, start:f8, end:f8"
rlogfile.HALF = "is_send:i4, rank:i4, peer:i4, tag:i4, length:i4, x4, at:f8"
rlogfile.ARROW = "src:i4, dest:i4, tag:i4, length:i4, direction:i4, x4, start:f8, end:f8"
-- By size: names grew by eight bytes in February 2003.
rlogfile.STATE = { [72] = "id:i4, x4, colour:c24, name:c40", [64] = "id:i4, x4, colour:c24, name:c32" }
rlogfile.SECTION = { header = 0, states = 1, arrows = 2, events = 3 }

local COMM = "handle:i4, rank:i4"
local RECORD = { end_of_log = 1, event = 2, half = 4, state = 5, comm = 6 }
local HEAD_SIZE, EVENT_SIZE, ARROW_SIZE, PIECE_SIZE = 8, 32, 40, 1 << 18

---@class RlogPart what one file holds
---@field path string
---@field form "irlog"|"rlog"
---@field byte_order? "little"|"big"
---@field state_size? integer
---@field bytes integer
---@field records integer
---@field complete boolean
---@field ignored_bytes integer
---@field states Spool
---@field comms Spool
---@field events Spool
---@field halves Spool
---@field arrows? Spool

---Passes over bytes, by default all the rest, and says how many there were.
---@param input any
---@param count? integer
---@return integer
local function pass_over(input, count)
  local passed = 0
  repeat
    local got = #input:read(math.min(PIECE_SIZE, (count or math.maxinteger) - passed))
    passed = passed + got
  until got == 0
  return passed
end

---@param part RlogPart
---@param input any
---@param order string
---@param head string
local function read_records(part, input, order, head)
  local function tag(name, size)
    return string.pack(order .. "i4i4", RECORD[name], HEAD_SIZE + size)
  end
  local old_states = spools.new(rlogfile.STATE[64])
  local cases = {
    [tag("event", 32)] = part.events,
    [tag("half", 32)] = part.halves,
    [tag("comm", 8)] = part.comms,
    [tag("state", 72)] = part.states,
    [tag("state", 64)] = old_states,
  }
  local rest = spools.read_tagged(input, cases, order, head)
  for case, spool in pairs(cases) do
    part.records = part.records + #spool
    part.bytes = part.bytes + #spool * string.unpack(order .. "i4", case, 5)
  end
  part.state_size = #part.states > 0 and 72 or #old_states > 0 and 64 or nil
  part.states:take(old_states:repack(rlogfile.STATE[72]))
  local stop, left = rest:sub(1, HEAD_SIZE), #rest + pass_over(input)
  part.complete = stop == tag("end_of_log", 0)
  part.ignored_bytes = part.complete and left - HEAD_SIZE or left
  local place = ("at byte %d, with %d bytes ignored"):format(part.bytes, part.ignored_bytes)
  part.bytes = part.bytes + left
  if part.bytes == 0 then
    damaged("the trace is empty, as when a job is killed before it first flushes its log")
  elseif #stop < HEAD_SIZE or cases[stop] then
    damaged("the trace is cut off, so calls that had not returned are missing", place)
  elseif not part.complete and part.records == 0 then
    damaged("it is not an RLOG trace")
  elseif not part.complete then
    damaged("a record has an unknown type or length", place)
  elseif part.ignored_bytes > 0 then
    warn("something follows the end of the log", place)
  end
end

---@param body string
---@return integer?
local function state_size(body)
  local fits = #body % 72 == 0
  for at = 9, #body % 64 == 0 and #body or 0, 72 do
    fits = fits and body:sub(at, at + 23):find("^ *%d+ +%d+ +%d+") ~= nil
  end
  return fits and 72 or #body % 64 == 0 and 64 or nil
end

local CUT = "the trace is cut off"

---@class RlogSection
---@field input any
---@field order string
---@field length integer
---@field taken integer of that length
local Section = {}
Section.__index = Section

---@param count integer
---@return string? bytes nil if the file ends first
function Section:read(count)
  local bytes = self.input:read(count)
  self.taken = self.taken + #bytes
  return #bytes == count and bytes or nil
end

---Reads the rest of the section as records.
---@param spool Spool
---@param size integer
---@return string? problem
function Section:fill(spool, size)
  local count, rest = spools.read(self.input, spool, self.order, (self.length - self.taken) // size)
  self.taken = self.taken + count * size + #rest
  return self.taken < self.length and CUT or nil
end

-- Each reads one type of section, and returns any problem.
---@type table<integer, fun(section: RlogSection, part: RlogPart, awaited: table<integer, boolean>): string?>
local READERS = {}

READERS[rlogfile.SECTION.header] = function(section, _, awaited)
  local body = section.length == 8 and section:read(8)
  if not body then
    return section.length == 8 and CUT or "the header has the wrong length"
  end
  local lowest, highest = string.unpack(section.order .. "i4i4", body)
  awaited[lowest], awaited[highest] = true, true
end

READERS[rlogfile.SECTION.states] = function(section, part)
  local body = section:read(section.length)
  local size = body and state_size(body)
  if not body or not size then
    return body and "the states fit neither known size" or CUT
  end
  for at = 1, #body, size do
    local id, colour, name = string.unpack(section.order .. "i4xxxxc24c" .. size - 32, body, at)
    part.states:add { id = id, colour = colour:match("^[^\0]*"), name = name:match("^[^\0]*") }
  end
  part.state_size = size
end

READERS[rlogfile.SECTION.arrows] = function(section, part)
  part.arrows = part.arrows or spools.new(rlogfile.ARROW)
  return section.length % ARROW_SIZE ~= 0 and "the length of the arrows is wrong"
    or section:fill(part.arrows, ARROW_SIZE)
end

READERS[rlogfile.SECTION.events] = function(section, part, awaited)
  local wrong, head = "the counts of a rank's events do not fit their section", section:read(8)
  if not head then
    return CUT
  end
  local rank, levels = string.unpack(section.order .. "i4i4", head)
  if levels < 0 or 8 + 4 * levels > section.length then
    return wrong
  end
  local counts, total = section:read(4 * levels), 0
  if not counts then
    return CUT
  end
  for at = 1, #counts, 4 do
    total = total + string.unpack(section.order .. "I4", counts, at)
  end
  if section.taken + EVENT_SIZE * total ~= section.length then
    return wrong
  elseif levels == 0 then
    warn("a rank has no events, since irlog2rlog dropped the deepest level until 2003; read the .irlog files")
  end
  awaited[rank] = nil
  return section:fill(part.events, EVENT_SIZE)
end

---@param section RlogSection
---@return string? problem
local function pass_unknown(section)
  section.taken = pass_over(section.input, section.length)
  return section.taken < section.length and CUT or nil
end

---@param part RlogPart
---@param input any
---@param order string
---@param head string
local function read_sections(part, input, order, head)
  local awaited, problem, start = {}, nil, 0
  while head ~= "" and not problem do
    local section = setmetatable({ input = input, order = order, taken = 0 }, Section)
    if #head < HEAD_SIZE then
      problem = CUT
    else
      local which, length = string.unpack(order .. "i4i4", head)
      section.length = length
      problem = length < 0 and "a section has a negative length"
        or (READERS[which] or pass_unknown)(section, part, awaited)
    end
    start, part.bytes = part.bytes, part.bytes + #head + section.taken
    head = problem and "" or input:read(HEAD_SIZE)
  end
  part.ignored_bytes = pass_over(input)
  part.bytes = part.bytes + part.ignored_bytes
  part.records = #part.states + #part.events + (part.arrows and #part.arrows or 0)
  part.complete = not problem and not next(awaited)
  if problem then
    damaged(problem, ("in the section at byte %d"):format(start))
  elseif not part.complete then
    damaged(CUT, "it ends before the events of its last rank")
  end
end

---Reads a whole file, keeping all that comes before any damage.
---@param input any
---@param file table
---@return RlogPart
function rlogfile.read(input, file)
  local head = input:read(HEAD_SIZE)
  local order = head:sub(5, 6) == "\0\0" and ">" or "<"
  local merged = head == string.pack(order .. "i4i4", rlogfile.SECTION.header, 8)
  ---@type RlogPart
  local part = {
    path = file.path,
    form = merged and "rlog" or "irlog",
    byte_order = #head == HEAD_SIZE and (order == "<" and "little" or "big") or nil,
    bytes = 0,
    records = 0,
    complete = false,
    ignored_bytes = 0,
    states = spools.new(rlogfile.STATE[72]),
    comms = spools.new(COMM),
    events = spools.new(rlogfile.EVENT, file.size),
    halves = spools.new(rlogfile.HALF, not merged and file.size or nil),
  }
  local read = merged and read_sections or read_records
  read(part, input, order, head)
  return part
end

return rlogfile
