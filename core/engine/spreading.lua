-- Records that name their own fields need all the names before a header can be written. Files can be read twice, so
-- a first pass finds the names, and no record has to be kept.
local inputs = require "engine.inputs"
local native = require "native"
local query = require "engine.query"
local sorted_keys = require "script.sorted_keys"

local spreading = {}

local MOST_SHAPES = 50000

---@param analysis Analysis
---@param request Request
---@return boolean
local function can_read_twice(analysis, request)
  local paths, parts = inputs.paths(analysis.listing)
  for i, path in ipairs(paths) do
    if path == "-" or parts[i].text or (native.stat(path) or {}).kind ~= "file" then
      return false
    end
  end
  return not (analysis.history or request.growing or request.add_inputs)
end

---Makes a table of whole records into one of their different lists of names.
---@param whole Query
local function count_shapes(whole)
  whole.keys[1].name, whole.keeps, whole.streams, whole.most = "_names", nil, nil, MOST_SHAPES
end

---@param shapes Rows
---@return string[]? names nil unless each can only mean one field, since a dot also leads into a nested map
local function names_in(shapes)
  local found = {}
  for _, shape in ipairs(shapes) do
    if not shape._names then
      return nil
    end
    for name in shape._names:gmatch("[^\0]+") do
      found[name] = true
    end
  end
  for name in pairs(found) do
    for dot in name:gmatch("()%.") do
      if found[name:sub(1, dot - 1)] or dot == 1 or dot == #name then
        return nil
      end
    end
  end
  return next(found) and not found._all and sorted_keys(found) or nil
end

---Gives the table a column for each name, if the inputs allow it.
---@param analysis Analysis
---@param request Request
---@param whole Query
---@return boolean
function spreading.find_columns(analysis, request, whole)
  if #analysis.tables > 1 or not can_read_twice(analysis, request) then
    return false
  end
  local first <close> = require("engine.analysis").open {
    report = analysis.report,
    inputs = request.inputs,
    listing = analysis.listing,
    adjust = count_shapes,
  }
  first:read()
  local names = names_in(query.rows(first.tables[1], first.job, 1, {}, {}))
  for i, name in ipairs(names or {}) do
    whole.keys[i], whole.spread =
      { name = name, expression = require("engine.expression").name(name), place = false }, true
  end
  analysis.surveyed_bytes = names and first.job:tally().bytes
  return names ~= nil
end

return spreading
