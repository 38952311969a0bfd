-- The files that a list of inputs stands for.
local native = require "native"

local inputs = {}

local MOST_SNIFFED = 16

---@class Pushed an input whose bytes the caller gives
---@field path string its name
---@field text string its bytes, or the first of them

---@class Listing
---@field paths string[]
---@field named boolean[] whether the user gave each path, or it was found in a folder
---@field texts table<integer, string> of the inputs that are pushed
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
---@param folder string
---@param add fun(path: string, named: boolean)
local function add_folder(listing, folder, add)
  for path, trouble in native.walk(folder):gmatch("([^\0]+)\0([^\0]*)\0") do
    if path:sub(-4) == ".tmp" and path:find("/%.moonsift%-[^/]*$") then -- luacheck: ignore 542
      -- It is a file that a run is writing.
    elseif trouble == "" then
      add(path, false)
    elseif trouble == "special" then
      listing.skipped = listing.skipped + 1
      warn(listing, path, "skipped, because it is not a regular file")
    else
      listing.complete = false
      warn(listing, path, trouble)
    end
  end
end

---A store is known by its name or, if `sniffs`, by its first bytes.
---@param path string
---@param sniffs boolean
---@return boolean
function inputs.is_store(path, sniffs)
  if path:sub(-5) == ".sift" or not sniffs or path == "-" or (native.stat(path) or {}).kind ~= "file" then
    return path:sub(-5) == ".sift"
  end
  local handle <close> = native.hold(path)
  return handle ~= nil and handle:text():find("^SQLite format 3%z" .. ("."):rep(52) .. "sift") ~= nil
end

---Stores that lie among logs were probably made from them.
---@param listing Listing
---@param found string[]
---@param among_logs boolean
local function add_found_stores(listing, found, among_logs)
  for _, path in ipairs(found) do
    if among_logs then
      listing.skipped = listing.skipped + 1
      warn(listing, path, "skipped, because it is a store among logs")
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
  local listing, seen = { paths = {}, named = {}, texts = {}, warnings = {}, complete = true, skipped = 0 }, {}
  local found = {}
  listing.stores, listing.absent = {}, {}
  for _, path in ipairs(written) do
    seen[(native.stat(path) or {}).identity or ""] = "written"
  end
  local may_repeat = #given > 1 or #written > 0
  local function add(path, named)
    local status = may_repeat and native.stat(path)
    local identity = status and status.kind == "file" and status.identity
    if identity and seen[identity] == "written" and named then
      local errors = require "script.errors"
      errors.raise(errors.USAGE, "%s is an input, so it cannot be written to", path)
    elseif identity and seen[identity] == true and named then
      warn(listing, path, "it is given twice, and read once")
    elseif not named and inputs.is_store(path, false) then
      found[#found + 1] = not seen[identity or false] and path or nil
    elseif not (identity and seen[identity]) then
      table.insert(listing.paths, path)
      table.insert(listing.named, named)
      seen[identity or ""] = true
    end
  end
  for i, path in ipairs(given) do
    local status, problem = native.stat(type(path) == "string" and path or "")
    if type(path) == "table" then
      table.insert(listing.paths, path.path)
      listing.named[#listing.paths], listing.texts[#listing.paths] = true, path.text
    elseif not status and growing then
      listing.absent[path] = problem
    elseif not status and inputs.is_store(path, false) then
      table.insert(listing.stores, path) -- a merge that lacks a store is refused
    elseif not status then
      listing.complete = false
      warn(listing, path, problem)
    elseif status.kind == "folder" then
      local before = #listing.paths
      add_folder(listing, path, add)
      add_found_stores(listing, found, growing or #listing.paths > before)
      found = {}
    elseif not growing and inputs.is_store(path, i <= MOST_SNIFFED or listing.stores[1] ~= nil) then
      table.insert(listing.stores, path)
    else
      add(path, true)
    end
  end
  return listing
end

return inputs
