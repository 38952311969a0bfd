-- Reads what is new in a set of files, round after round, and remembers how far it has got in each.
local Survey = require "engine.stores.survey"
local native = require "native"
local rotation = require "engine.stores.rotation"
local tracked = require "engine.stores.tracked"

---@class Tracker
---@field given string[] the files and folders to watch
---@field entries Entry[]
---@field private empties table<string, Entry> by path; they are only previewed, and never matched
---@field news? boolean what would be shown has changed
---@field private survey Survey the last
---@field watched table<string, boolean> inputs from before, whose new rotations hold unread lines
---@field ranks integer the next
---@field indexes table<Entry, integer> in the job
---@field count integer of the job's inputs
---@field changed boolean there is something to save
---@field listing Listing the troubles of the last look
---@field holds? Holds while following
---@field private due table<Entry, table>
---@field private losses string[]
local Tracker = {}
Tracker.__index = Tracker

local REMEMBERED_SECONDS, GENERATION_BITS, OFFSET_BITS = 30 * 24 * 3600, 19, 44

---@param given string[]
---@param saved { entries: Entry[], watched: table<string, boolean> }
---@param ranks integer
---@return Tracker
function Tracker.new(given, saved, ranks)
  local self = { given = given, entries = saved.entries, watched = saved.watched, ranks = ranks }
  self.empties = {}
  self.indexes, self.due, self.losses, self.count, self.changed = {}, {}, {}, 0, false
  return setmetatable(self, Tracker)
end

---Tells the job of an entry: for the next round to read, or else for previews.
---@param job Job
---@param entry Entry
---@param due? { file?: Sighting, ending: boolean }
function Tracker:place(job, entry, due)
  if not self.indexes[entry] then
    self.count = self.count + 1
    self.indexes[entry], self.due[entry] = self.count, nil
    job:add(entry.name, entry.named, false, entry.rank)
  end
  local file = due and due.file or not due and entry.waiting and entry or {}
  local orders = { source = file.path, identity = file.identity, ending = due and due.ending }
  orders.unfinished = tracked.is_unfinished(entry)
  job:track(self.indexes[entry], setmetatable(orders, { __index = entry }), due ~= nil)
  self.due[entry] = due
end

---@param job Job
---@param entry Entry
---@param file Sighting
---@param now integer
function Tracker:consider(job, entry, file, now)
  local renamed = rotation.base_name(file.path) ~= rotation.base_name(entry.name)
  self.changed = self.changed or file.path ~= entry.path or file.identity ~= entry.identity or entry.missing ~= nil
  entry.moved = entry.moved or renamed and now or nil
  local same_size = file.identity == entry.identity and file.size == entry.size
  local grown = not same_size or entry.waiting and not rotation.unchanged(file, entry)
  if entry.ignored or entry.waiting == "skipped" and (same_size or entry.size >= tracked.HEAD_SIZE) then
    return tracked.note_sighting(entry, file, now)
  elseif entry.key and entry.plain and file.plain ~= false then
    grown = file.size > entry.length
  end
  local ending = tracked.is_over(entry, file, now)
  if grown and tracked.was_read_whole(entry) then
    if file.plain and file.size > entry.length then
      self:trouble(file.path, "it grew after it was read whole, and the rest is not counted")
    end
  elseif grown or ending and (tracked.is_unfinished(entry) or entry.waiting or entry.open and not entry.plain) then
    self:place(job, entry, { file = file, ending = ending })
  else
    tracked.note_sighting(entry, file, now)
  end
end

---@param path string
---@param message string
function Tracker:trouble(path, message)
  self.listing.complete = false
  table.insert(self.listing.warnings, native.printable(path) .. ": " .. message)
end

---Whether to go on remembering a file that was not found. What it left unfinished ends here.
---@param job Job
---@param entry Entry
---@param now integer
---@return boolean
function Tracker:miss(job, entry, now)
  if entry.key and not entry.missing then
    entry.missing, self.changed = now, true
    local layout = "%s: the file was replaced or removed, and no whole copy was found; it was read to line %d"
    if entry.named and not entry.moved then
      table.insert(self.losses, layout:format(native.printable(entry.name), entry.line - 1))
    end
    if tracked.is_unfinished(entry) then
      self:place(job, entry, { ending = true })
    end
  elseif entry.waiting then
    entry.waiting, self.news = nil, true
    self:place(job, entry)
  end
  return entry.key ~= nil and now - entry.missing < REMEMBERED_SECONDS
end

---Rotations come before the file that took their name, oldest first.
---@param a Sighting
---@param b Sighting
---@return boolean
local function earlier(a, b)
  if not a.origin or not b.origin then
    return a.origin ~= nil or not b.origin and a.order < b.order
  end
  return a.modified < b.modified or a.modified == b.modified and a.path > b.path
end

---@param file Sighting
---@param why "old"|"copy"
---@param now integer
function Tracker:ignore(file, why, now)
  local entry = { name = file.origin or file.path, ignored = why, start = file.start, rank = 0, base = 0 }
  entry.length, entry.print = rotation.trace(file, rotation.GLANCE)
  tracked.note_sighting(entry, file, now)
  self.entries[#self.entries + 1], self.changed = entry.length and entry, true
end

---@param job Job
---@param fresh Sighting[]
---@param now integer
function Tracker:add_fresh(job, fresh, now)
  local bases = {}
  for _, entry in ipairs(fresh[1] and self.entries or {}) do
    bases[entry.name] = entry.ignored and bases[entry.name] or math.max(bases[entry.name] or 0, entry.base)
  end
  table.sort(fresh, earlier)
  for _, file in ipairs(fresh) do
    if file.listed or self.watched[file.origin] then
      local name = file.origin or file.path
      bases[name] = bases[name] and (bases[name] + (1 << OFFSET_BITS)) % (1 << OFFSET_BITS + GENERATION_BITS) or 0
      local entry = { name = name, named = file.named, rank = self.ranks, base = bases[name] }
      entry.start = assert(file.start):match("^.*[^\0]") or "" -- NULs at the end may yet be written over
      entry.path, entry.identity, entry.checked, entry.length = file.path, file.identity, now, 0
      entry.moved = file.origin and now or self.survey:is_rotation(file) and 0 or nil
      self.entries[#self.entries + 1], self.ranks = entry, self.ranks + 1
      self:place(job, entry, { file = file, ending = tracked.is_over(entry, file, now) })
    elseif file.origin then
      self:ignore(file, "old", now)
    end
  end
end

---Finds what has changed, and gets the job ready to read it.
---@param job Job
function Tracker:poll(job)
  local now = native.now()
  if self.holds then
    self.holds:update(self.entries)
  end
  local survey, matching = Survey.match(self.given, self.entries, self.survey)
  self.survey, self.listing = survey, survey.listing
  if not matching then
    return table.insert(self.listing.warnings, "files kept being renamed, so the new lines wait for the next look")
  end
  local kept = {}
  for _, entry in ipairs(self.entries) do
    local file = matching.files[entry] or self.holds and self.holds:find(entry)
    if file and not file.problem then
      self:consider(job, entry, file, now)
    end
    kept[#kept + 1] = (file or self:miss(job, entry, now)) and entry or nil
  end
  self.entries = kept
  self:add_fresh(job, matching.fresh, now)
  for _, file in ipairs(matching.copies) do
    if file.settled or now - file.modified >= tracked.QUIET_SECONDS then
      self:ignore(file, "copy", now)
    end
  end
  self:account_for_inputs()
end

function Tracker:account_for_inputs()
  local listing = self.listing
  for _, file in ipairs(self.survey.files) do
    if file.problem then
      self:trouble(file.path, file.problem)
    end
  end
  for _, path in ipairs(self.given) do
    local problem = listing.absent[path]
    if problem and not self.watched[path] and not self.holds then
      self:trouble(path, problem)
    elseif problem then
      table.insert(listing.warnings, native.printable(path) .. ": " .. problem) -- as between two steps of a rotation
    end
    self.changed = self.changed or not self.watched[path] and not problem
    self.watched[path] = self.watched[path] or not problem or self.holds and true or nil
  end
  table.move(self.losses, 1, #self.losses, #listing.warnings + 1, listing.warnings)
end

---Takes the marks from the job after a round.
---@param job Job
---@return boolean again a file was rotated since the look, or can only be read whole
function Tracker:settle(job)
  local states, now, again = job:reader().states, native.now(), false
  for entry, due in pairs(self.due) do
    local index = self.indexes[entry]
    local outcome, file = job:mark(index, entry), due.file
    if outcome == "read" then
      entry.open, entry.stateful, self.changed = not due.ending, states[index] ~= nil, true
    end
    again = again or outcome == "stale" or outcome == "whole" and not entry.waiting
    if outcome ~= "stale" then
      entry.waiting, self.news = outcome ~= "read" and outcome or nil, true
      tracked.note_sighting(entry, file or entry, now)
      entry.missing = not file and now or nil
    elseif not entry.key then
      entry.identity = "" -- nothing was read, so the next look may as well take it for a new file
    end
    self:place(job, entry)
  end
  if self.holds then
    self.holds:update(self.entries)
  end
  return again
end

---Gives the job the files that earlier runs left unfinished.
---@param job Job
function Tracker:place_unfinished(job)
  for _, entry in ipairs(self.entries) do
    if tracked.is_unfinished(entry) then
      self:place(job, entry)
    end
  end
end

---An empty file cannot be told from any other, so it has no entry. Some formats still make a record of it.
---@param job Job
---@param shown boolean the format is such a one
---@return integer count of those that no preview will read
function Tracker:place_empty(job, shown)
  local earlier_ones, count = self.empties, 0
  self.empties = {}
  for _, file in ipairs(self.survey.files) do
    if file.listed and file.size == 0 and shown then
      local entry = earlier_ones[file.path] or { name = file.path, named = file.named, rank = self.ranks }
      entry.path, entry.identity, entry.waiting = file.path, file.identity, "whole"
      self.news = self.news or not earlier_ones[file.path]
      self.empties[file.path], earlier_ones[file.path] = entry, nil
      self:place(job, entry)
    elseif file.listed and file.size == 0 then
      count = count + 1
    end
  end
  for _, entry in pairs(earlier_ones) do
    entry.waiting, self.news = nil, true
    self:place(job, entry)
  end
  return count
end

---Makes the next round end each unfinished file, unless it stops in the middle of a line.
---@param job Job
function Tracker:end_all(job)
  for _, entry in ipairs(self.entries) do
    if tracked.is_unfinished(entry) and not (entry.carry or ""):find("[^\n]$") then
      self:place(job, entry, { file = entry.waiting and entry or nil, ending = true })
    end
  end
end

---@return boolean
function Tracker:has_unfinished()
  if next(self.empties) then
    return true
  end
  for _, entry in ipairs(self.entries) do
    if tracked.is_unfinished(entry) then
      return true
    end
  end
  return false
end

---@return boolean
function Tracker:has_due()
  return next(self.due) ~= nil
end

return Tracker
