-- Which of the files on the disk is which of those read before. An inode is reused and a banner is shared, so a file
-- counts as known only if it still holds what was read of it: the same first and last bytes up to the same length.
local native = require "native"

local rotation = {}

---@class Sighting a file as it is now
---@field path string
---@field identity string
---@field size integer
---@field modified integer
---@field listed? boolean the inputs name it or its folder
---@field named? boolean
---@field origin? string the named file that it is a rotation of
---@field start? string its first bytes; this and the next are there once it has been opened
---@field plain? boolean
---@field problem? string
---@field vanished? boolean its name led nowhere for a moment, though a new file there may have been given its inode
---@field order? integer among the files found
---@field settled? boolean it is a copy that is known to be finished

local COMPRESSED = { gz = true, zst = true, xz = true, bz2 = true }
local ENDINGS = { "[._-]%d[%d._:T-]*$", "%.old$", "%.bak$" }
local MIDDLES = { "%.%d+", "[._-]%d%d%d%d%-?%d%d%-?%d%d[%d._:T-]*" }
local HEAD_SIZE, TELLING_LENGTH, CLOCK_SLACK = 4096, 1024, 2

---How much of a file that is passed over is looked at, to know it again.
rotation.GLANCE = 256 << 10

---The paths that a file may have had before it was rotated or compressed, nearest first.
---@param path string
---@return string[]
function rotation.origins(path)
  local stem, extension = path:match("^(.*[^/])%.(%w+)$")
  local origins = { COMPRESSED[extension] and stem or nil }
  path = origins[1] or path
  for _, ending in ipairs(ENDINGS) do
    origins[#origins + 1] = path:match("^(.*[^/])" .. ending)
    origins[#origins + 1] = path:match("^(.-[^/])" .. ending)
  end
  for _, middle in ipairs(MIDDLES) do
    stem, extension = path:match("^(.-[^/])" .. middle .. "(%.%a+)$")
    origins[#origins + 1] = stem and stem .. extension
  end
  return origins
end

---The length and print of a file's content, up to a limit.
---@param file Sighting
---@param limit integer
---@return integer? length
---@return string? print
function rotation.trace(file, limit)
  local length, print, start, plain = native.trace(file.path, limit)
  if not length then
    file.problem, file.vanished = print, file.vanished or assert(print):find("^No such file") ~= nil
  elseif limit >= HEAD_SIZE or not file.start then
    file.start, file.plain = start, plain
  end
  return length, print
end

---@param file Sighting
---@param entry Entry
---@return boolean
local function holds(file, entry)
  if not entry.print then -- none of it has been read, so only its start is known
    return rotation.trace(file, HEAD_SIZE) ~= nil and file.start:sub(1, #entry.start) == entry.start
  end
  local in_place = file.identity == entry.identity and file.path == entry.path
  local exactly = entry.ignored and not (in_place and entry.ignored == "old")
  local length, print = rotation.trace(file, exactly and rotation.GLANCE or entry.length)
  return length == entry.length and print == entry.print
end

---A file's time says that it has not changed only if it was looked at well after that time.
---@param file Sighting
---@param entry Entry
---@return boolean
function rotation.unchanged(file, entry)
  return file.identity == entry.identity
    and file.size == entry.size
    and file.modified == entry.modified
    and entry.checked > file.modified + CLOCK_SLACK
end

---@class Matching
---@field files table<Entry, Sighting>
---@field owners table<Sighting, Entry>
---@field fresh Sighting[] never seen before
---@field copies Sighting[] of files that are read under another name
---@field eventful boolean it rests on more than each file's own identity

---@param matching Matching
---@param entry Entry
---@param file Sighting
local function pair(matching, entry, file)
  matching.files[entry], matching.owners[file] = file, entry
end

---@param index table<string, any[]>
---@param key string
---@param item any
local function file_under(index, key, item)
  index[key] = index[key] or {}
  table.insert(index[key], item)
end

---@param path string
---@return string
function rotation.base_name(path)
  return path:match("[^/]*$")
end

---Files that a known one may have become, by what they have in common with it.
---@param files Sighting[]
---@return table<string, Sighting[]>
local function index_files(files)
  local index = {}
  for _, file in ipairs(files) do
    for _, origin in ipairs(rotation.origins(file.path)) do
      file_under(index, "from " .. origin, file)
      if not file.plain then
        file_under(index, "packed from " .. origin, file)
      end
    end
    file_under(index, "at " .. file.path, file)
    file_under(index, "named " .. rotation.base_name(file.path), file)
    file_under(index, "starts " .. file.start, file)
  end
  return index
end

---@param matching Matching
---@param entry Entry
---@param index table<string, Sighting[]>
local function find_again(matching, entry, index)
  local telling = entry.length >= TELLING_LENGTH
  local keys = { "from " .. entry.name, "from " .. entry.path, "at " .. entry.path }
  for _, origin in ipairs(entry.plain and rotation.origins(entry.path) or {}) do
    keys[#keys + 1] = "packed from " .. origin -- app.log.1 becomes app.log.2.gz
  end
  keys[#keys + 1] = telling and "named " .. rotation.base_name(entry.path) or nil
  keys[#keys + 1] = telling and not entry.missing and "starts " .. entry.start or nil
  for _, key in ipairs(keys) do
    for _, file in ipairs(index[key] or {}) do
      -- A new file may well have the name and the few lines of one that went missing earlier.
      local plausible = telling or not entry.missing or file.path ~= entry.path or file.modified == entry.modified
      local allowed = not matching.owners[file] and not (entry.ignored == "old" and file.listed)
      if allowed and plausible and file.start:sub(1, #entry.start) == entry.start and holds(file, entry) then
        return pair(matching, entry, file)
      end
    end
  end
end

---Whether a file is the start of one that is gone: a copy made just before the last lines and a truncation.
---@param file Sighting
---@param entry Entry
---@return boolean
local function is_start_of(file, entry)
  if entry.start:sub(1, #file.start) ~= file.start then
    return false
  end
  local length, print = rotation.trace(file, entry.length)
  return length ~= nil
    and length < entry.length
    and (length < HEAD_SIZE or assert(print):sub(1, 16) == entry.print:sub(1, 16))
end

---Whether a file is a copy, perhaps still being made, of one that is there.
---@param file Sighting
---@param original Sighting
---@param entry? Entry the original's
---@return boolean
local function is_copy_of(file, original, entry)
  local earlier_start, copied = original.start or "", false
  rotation.trace(original, HEAD_SIZE)
  if original.plain and original.start:sub(1, #file.start) == file.start then
    local length, print = rotation.trace(file, math.maxinteger)
    copied = length ~= nil and select(2, rotation.trace(original, length)) == print
  end
  if copied or entry and entry.key and entry.plain and not holds(original, entry) then
    return true -- an original that was truncated just now proves nothing, so the file waits for the next look
  end
  rotation.trace(original, HEAD_SIZE)
  return (original.start or ""):sub(1, #earlier_start) ~= earlier_start
end

---@param matching Matching
---@param file Sighting
---@param kin table<string, { file?: Sighting, entry?: Entry }[]> by each path that they have had
local function sort_out(matching, file, kin)
  for _, origin in ipairs(rotation.origins(file.path)) do
    for _, other in ipairs(kin[origin] or {}) do
      if other.file and is_copy_of(file, other.file, other.entry) then
        return table.insert(matching.copies, file)
      elseif not other.file and is_start_of(file, other.entry) then
        file.settled = true
        return table.insert(matching.copies, file)
      end
    end
  end
  table.insert(matching.fresh, file)
  file_under(kin, file.path, { file = file })
end

---@param matching Matching
---@param entries Entry[]
---@param files Sighting[] those that no entry has by identity
local function match_by_content(matching, entries, files)
  local index, kin = index_files(files), {}
  for _, ignored in ipairs { false, true } do
    for _, entry in ipairs(entries) do
      if not matching.files[entry] and entry.print and (entry.ignored ~= nil) == ignored then
        find_again(matching, entry, index)
      end
    end
  end
  for _, entry in ipairs(entries) do
    local file = matching.files[entry]
    if file or entry.key and not entry.missing then
      file_under(kin, entry.name, { file = file, entry = entry })
      file_under(kin, file and file.path ~= entry.name and file.path or "", { file = file, entry = entry })
    end
  end
  for _, file in ipairs(files) do
    if not matching.owners[file] then
      sort_out(matching, file, kin)
    end
  end
end

---@param matching Matching
---@param entries Entry[]
---@param files Sighting[]
---@return boolean lost some file that was being read is not under its identity
local function match_by_identity(matching, entries, files)
  local by_identity, lost = {}, false
  for _, file in ipairs(files) do
    by_identity[file.identity] = file
  end
  for _, entry in ipairs(entries) do
    local file = by_identity[entry.identity]
    local free = file and not matching.owners[file] and not (entry.ignored == "old" and file.listed)
    -- The inode of a file that went missing may have been given to another.
    free = free and (not entry.missing or file.path == entry.path)
    if free and (rotation.unchanged(file, entry) or holds(file, entry) or file.problem) then
      pair(matching, entry, file)
    end
    lost = lost or not matching.files[entry] and not entry.missing
  end
  return lost
end

---@param entries Entry[]
---@param files Sighting[]
---@return Matching
function rotation.match(entries, files)
  local matching, unknown = { files = {}, owners = {}, fresh = {}, copies = {} }, {}
  local lost = match_by_identity(matching, entries, files)
  for _, file in ipairs(files) do
    local owner = matching.owners[file]
    if lost and owner and owner.ignored == "copy" then
      matching.files[owner], matching.owners[file] = nil, nil -- it may be all that is left of its original
    end
    if not matching.owners[file] and file.size > 0 and (rotation.trace(file, HEAD_SIZE) or 0) > 0 then
      unknown[#unknown + 1] = file
    end
    matching.eventful = matching.eventful or file.problem ~= nil
  end
  -- An original's name is shorter than its copy's.
  table.sort(unknown, function(a, b)
    return #a.path < #b.path or #a.path == #b.path and a.path < b.path
  end)
  matching.eventful = matching.eventful or lost or unknown[1] ~= nil
  if unknown[1] then
    match_by_content(matching, entries, unknown)
  end
  return matching
end

return rotation
