-- The files that a tracker looks at: its inputs, what rotation has made of them, and those that it read before.
local inputs = require "engine.inputs"
local native = require "native"
local options = require "engine.options"
local rotation = require "engine.stores.rotation"

---@class Survey
---@field files Sighting[]
---@field listing Listing
---@field package by_identity table<string, table>
---@field known_origins table<string, string[]>
---@field package earlier_origins table<string, string[]>
local Survey = {}
Survey.__index = Survey

local MOST_LOOKS = 5

---@param path string
---@return string with its last slash
local function folder_of(path)
  return path:match("^.*/") or ""
end

---@param folder string
---@return fun(): string?
local function names_in(folder)
  return (native.names(folder .. ".") or ""):gmatch("[^\0]+")
end

---@param path string
---@param wanted? table<string, any> the identities that it may have
---@return Sighting?
function Survey:add(path, wanted)
  local file = native.stat(path)
  if not file or file.kind ~= "file" or self.by_identity[file.identity] or wanted and not wanted[file.identity] then
    return nil
  end
  file.path, self.by_identity[file.identity], self.files[#self.files + 1] = path, file, file
  file.order = #self.files
  return file
end

---@param named table<string, boolean>
function Survey:add_rotations(named)
  local folders = {}
  for path in pairs(named) do
    folders[folder_of(path)] = true
  end
  for folder in pairs(folders) do
    for name in names_in(folder) do
      local path = folder .. name
      for _, origin in ipairs(not named[path] and self:origins(path) or {}) do
        local file = named[origin] and self:add(path)
        if file then
          file.origin, file.named = origin, true
        end
      end
    end
  end
end

---Names are taken apart once, since a folder is listed again and again.
---@param path string
---@return string[]
function Survey:origins(path)
  self.known_origins[path] = self.earlier_origins[path] or rotation.origins(path)
  return self.known_origins[path]
end

---Whether the file's name says that it was rotated from another that is there.
---@param file Sighting
---@return boolean
function Survey:is_rotation(file)
  for _, origin in ipairs(self:origins(file.path)) do
    if self.by_identity[(native.stat(origin) or {}).identity] then
      return true
    end
  end
  return false
end

---Looks for known files where they last were, and then anywhere in that folder.
---@param entries Entry[]
function Survey:add_known(entries)
  local lost = {}
  for _, entry in ipairs(entries) do
    local sought = entry.key and not entry.missing and not self.by_identity[entry.identity]
    if sought and not self:add(entry.path, { [entry.identity] = true }) and entry.named then
      local folder = folder_of(entry.path)
      lost[folder] = lost[folder] or {}
      lost[folder][entry.identity] = true
    end
  end
  for folder, identities in pairs(lost) do
    for name in names_in(folder) do
      self:add(folder .. name, identities)
    end
  end
end

---@param given string[]
---@param entries Entry[]
---@param earlier? Survey
---@return Survey
local function take(given, entries, earlier)
  local written, named = options.written_files(), {}
  local self = setmetatable({ files = {}, by_identity = {}, known_origins = {} }, Survey)
  self.earlier_origins, self.listing = earlier and earlier.known_origins or {}, inputs.list(given, written, true)
  for _, path in ipairs(written) do
    self.by_identity[(native.stat(path) or {}).identity or ""] = {}
  end
  local paths, parts = inputs.paths(self.listing)
  for i, path in ipairs(paths) do
    local file = self:add(path) or {}
    file.listed, file.named = true, parts[i].named == true
  end
  for _, path in ipairs(given) do
    named[path] = (native.stat(path) or {}).kind ~= "folder" or nil
  end
  self:add_rotations(named)
  self:add_known(entries)
  return self
end

---Whether no file came, went or changed its name since another survey.
---@param other Survey
---@return boolean
function Survey:agrees_with(other)
  for _, file in ipairs(self.files) do
    local same = other.by_identity[file.identity]
    if not same or same.path ~= file.path or same.vanished then
      return false
    end
  end
  return #self.files == #other.files and #self.listing.warnings == #other.listing.warnings
end

---Matches the entries with a survey during which no file was renamed, made or removed.
---@param given string[]
---@param entries Entry[]
---@param earlier? Survey
---@return Survey
---@return Matching? nil if the files never keep still
function Survey.match(given, entries, earlier)
  local survey = take(given, entries, earlier)
  for _ = 1, MOST_LOOKS do
    local matching = rotation.match(entries, survey.files)
    local check = (matching.eventful or not survey.listing.complete) and take(given, entries, survey)
    if not check or check:agrees_with(survey) then
      return survey, matching
    end
    survey = check
  end
  return survey, nil
end

return Survey
