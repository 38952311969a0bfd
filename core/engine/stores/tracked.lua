-- What is remembered of a file that is read bit by bit. It is plain data, which a state file holds as it is.
local catalog = require "script.catalog"
local native = require "native"

local tracked = {}

---@class Entry one file, under whatever name and compression it has had
---@field name string the path that its records carry
---@field named? boolean
---@field rank integer
---@field base integer added to its offsets
---@field path string this and the next five are as they were when it was last read
---@field identity string
---@field size? integer
---@field modified? integer
---@field checked integer when that was
---@field plain? boolean
---@field start string its first bytes
---@field key? string its plan; from here to `carry` is its mark, which track.c keeps
---@field length integer
---@field print? string
---@field line? integer
---@field carry? string
---@field open? boolean it has been read, but not to its end
---@field stateful? boolean its format has a state for it
---@field waiting? "short"|"whole"|"skipped" why none of it has been read
---@field moved? integer when it was found under another name
---@field missing? integer when it was first not found
---@field ignored? "old"|"copy"

local QUIET_SECONDS_IF_WHOLE = 600

---How long a rotated file must be left alone to count as finished.
tracked.QUIET_SECONDS = 60

---How much of a file detection sees.
tracked.HEAD_SIZE = 65536

---Whether it has something that is shown but not saved.
---@param entry Entry
---@return boolean
function tracked.is_unfinished(entry)
  return entry.open and (entry.stateful or entry.carry ~= "") or entry.waiting == "whole"
end

---@param file Sighting|Entry
---@return boolean
local function is_one_line(file)
  if file.size >= tracked.HEAD_SIZE or (file.start or ""):find("\n", 1, true) then
    return false
  end
  return not (native.read_file(file.path, tracked.HEAD_SIZE) or "\n"):find("\n", 1, true)
end

---A file that has been rotated and then left alone will get no more lines.
---@param entry Entry
---@param file Sighting|Entry
---@param now integer
---@return boolean
function tracked.is_over(entry, file, now)
  local quiet, plain = now - math.max(file.modified, entry.moved or 0), file.plain
  if plain == nil then
    plain = entry.plain
  end
  if entry.waiting == "whole" then
    return quiet >= QUIET_SECONDS_IF_WHOLE
  elseif not entry.key and quiet >= QUIET_SECONDS_IF_WHOLE and is_one_line(file) then
    return true
  end
  local compressed_since = not plain and entry.plain and entry.key ~= nil
  return compressed_since or (entry.moved ~= nil or not plain) and quiet >= tracked.QUIET_SECONDS
end

---@param entry Entry
---@param file Sighting|Entry
---@param now integer
function tracked.note_sighting(entry, file, now)
  entry.path, entry.identity, entry.size, entry.modified = file.path, file.identity, file.size, file.modified
  entry.checked, entry.missing = now, nil
  if file.plain ~= nil then
    entry.plain = file.plain
  end
end

---@param entry Entry
---@return boolean
function tracked.was_read_whole(entry)
  local format = entry.key and not entry.open and catalog.find("format", native.decode(entry.key)[1])
  return format and format.read ~= nil or false
end

return tracked
