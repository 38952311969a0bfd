-- The files that a list of inputs stands for.
local native = require "native"

local inputs = {}

---@class Pushed an input whose bytes the caller gives
---@field path string its name
---@field text string its bytes, or the first of them

---@class Listing
---@field paths string[]
---@field named boolean[] whether the user gave each path, or it was found in a folder
---@field texts table<integer, string> of the inputs that are pushed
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
    if trouble == "" then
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

---Folders are walked. A file is read once, however often it is reached, and those in `written` never.
---@param given (string|Pushed)[]
---@param written string[] the files that this run writes
---@return Listing
function inputs.list(given, written)
  local listing, seen = { paths = {}, named = {}, texts = {}, warnings = {}, complete = true, skipped = 0 }, {}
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
    elseif not (identity and seen[identity]) then
      table.insert(listing.paths, path)
      table.insert(listing.named, named)
      seen[identity or ""] = true
    end
  end
  for _, path in ipairs(given) do
    local status, problem = native.stat(type(path) == "string" and path or "")
    if type(path) == "table" then
      table.insert(listing.paths, path.path)
      listing.named[#listing.paths], listing.texts[#listing.paths] = true, path.text
    elseif not status then
      listing.complete = false
      warn(listing, path, problem)
    elseif status.kind == "folder" then
      add_folder(listing, path, add)
    else
      add(path, true)
    end
  end
  return listing
end

return inputs
