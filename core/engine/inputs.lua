-- The files that a list of inputs stands for.
local errors = require "script.errors"
local native = require "native"

local inputs = {}

local MOST_SNIFFED = 16
local STORE_EXTENSION = ".sift"

---@class Pushed an input whose bytes the caller gives
---@field path string its name
---@field text string its bytes, or the first of them

---@class Listed one input, or the files of a folder, which are too many to be worth a string each
---@field paths string with NULs between them
---@field count integer
---@field named? boolean by the user, not found in a folder
---@field text? string of an input that is pushed

---@class Listing
---@field parts Listed[]
---@field count integer of the paths
---@field stores string[] saved ones, which are not among the paths
---@field absent table<string, string> why each input that may yet appear is not there
---@field warnings string[]
---@field complete boolean
---@field skipped integer

---@param listing Listing
---@param path string
---@param message string
local function warn(listing, path, message)
  table.insert(listing.warnings, ("%s: %s"):format(native.printable(path), message))
end

---@param listing Listing
---@param path string
---@param reason string
local function skip(listing, path, reason)
  listing.skipped = listing.skipped + 1
  warn(listing, path, "skipped, because " .. reason)
end

---A store is known by its name or, if `sniffs`, by its first bytes.
---@param path string
---@param sniffs boolean
---@return boolean
function inputs.is_store(path, sniffs)
  local by_name = path:sub(-#STORE_EXTENSION) == STORE_EXTENSION
  if by_name or not sniffs or path == "-" or (native.stat(path) or {}).kind ~= "file" then
    return by_name
  end
  local handle <close> = native.hold(path)
  return handle ~= nil and handle:text():find("^SQLite format 3%z" .. ("."):rep(52) .. "sift") ~= nil
end

---@alias Seen table<string, "read"|"written"> files by their identities

---Whether a file is neither listed already nor to be written. It is then taken to be listed.
---@param listing Listing
---@param seen Seen
---@param path string
---@param identity? string absent if it is not a regular file
---@param named? boolean
---@return boolean
local function is_new(listing, seen, path, identity, named)
  if not identity then
    return true
  end
  local before = seen[identity]
  if named and before == "written" then
    errors.raise(errors.USAGE, "%s is an input, so it cannot be written to", path)
  elseif named and before then
    warn(listing, path, "it is given twice, and read once")
  end
  seen[identity] = before or "read"
  return not before
end

---@param listing Listing
---@param part Listed
local function add(listing, part)
  listing.parts[#listing.parts + 1], listing.count = part.count > 0 and part or nil, listing.count + part.count
end

---Stores that lie among logs were probably made from them, and so are passed over.
---@param listing Listing
---@param seen? Seen absent where no file can come twice
---@param folder string
---@param growing? boolean logs may yet appear
local function add_folder(listing, seen, folder, growing)
  local paths, count, troubles, identities = native.walk(folder, seen ~= nil)
  local may_have_ours = paths:find(STORE_EXTENSION, 1, true) or paths:find("/.moonsift-", 1, true)
  if not (seen or may_have_ours or next(troubles)) then
    return add(listing, { paths = paths, count = count })
  end
  local logs, stores, i = {}, {}, 0
  for path in paths:gmatch("[^\0]+") do
    i = i + 1
    local being_written = may_have_ours and path:find("/%.moonsift%-[^/]*%.tmp$")
    local trouble = not being_written and troubles[i]
    if trouble == "special" then
      skip(listing, path, "it is not a regular file")
    elseif trouble then
      listing.complete = false
      warn(listing, path, trouble)
    elseif not being_written and (not seen or is_new(listing, seen, path, identities[i])) then
      table.insert(may_have_ours and inputs.is_store(path, false) and stores or logs, path)
    end
  end
  add(listing, { paths = table.concat(logs, "\0"), count = #logs })
  for _, path in ipairs(stores) do
    if growing or logs[1] then
      skip(listing, path, "it is a store among logs")
    else
      table.insert(listing.stores, path)
    end
  end
end

---Folders are walked. A file is read once, however often it is reached, and those in `written` never.
---@param given (string|Pushed)[]
---@param written string[] the files that this run writes
---@param growing? boolean an input may not be there yet
---@return Listing
function inputs.list(given, written, growing)
  local listing = { parts = {}, count = 0, stores = {}, absent = {}, warnings = {} }
  listing.complete, listing.skipped = true, 0
  local seen = (given[2] or written[1]) and {} or nil
  for _, path in ipairs(written) do
    assert(seen)[(native.stat(path) or {}).identity or ""] = "written"
  end
  for i, path in ipairs(given) do
    local status, problem = native.stat(type(path) == "string" and path or "")
    if type(path) == "table" then
      add(listing, { paths = path.path, count = 1, named = true, text = path.text })
    elseif not status and growing then
      listing.absent[path] = problem
    elseif not status and inputs.is_store(path, false) then
      table.insert(listing.stores, path) -- a merge that lacks a store is refused
    elseif not status then
      listing.complete = false
      warn(listing, path, problem)
    elseif status.kind == "folder" then
      add_folder(listing, seen, path, growing)
    elseif not growing and inputs.is_store(path, i <= MOST_SNIFFED or listing.stores[1] ~= nil) then
      table.insert(listing.stores, path)
    elseif not seen or is_new(listing, seen, path, status.kind == "file" and status.identity or nil, true) then
      add(listing, { paths = path, count = 1, named = true })
    end
  end
  return listing
end

---@param listing Listing
---@return string[] paths
---@return Listed[] parts the one that each path is in
function inputs.paths(listing)
  local paths, parts = {}, {}
  for _, part in ipairs(listing.parts) do
    local next_path = part.paths:gmatch("[^\0]*")
    for _ = 1, part.count do
      paths[#paths + 1], parts[#parts + 1] = next_path(), part
    end
  end
  return paths, parts
end

return inputs
