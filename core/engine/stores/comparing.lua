-- A report that compares two inputs: each is analysed on its own, and the second's report is told of the first.
local Analysis = require "engine.analysis"
local errors = require "script.errors"
local inputs = require "engine.inputs"
local options = require "engine.options"
local settings = require "script.settings"

---@class Comparison
---@field private sides { analysis?: Analysis, listing: Listing, values: table }[]
---@field context table what the caller adds to the report's
---@field private request Request
local Comparison = {}
Comparison.__index = Comparison

function Comparison:__close()
  for _, side in ipairs(self.sides) do
    local _ <close> = side.analysis
  end
end

---@param request Request
---@return Comparison
function Comparison.open(request)
  local name, sides = assert(request.report).name, {}
  if #request.inputs ~= 2 or request.growing then
    errors.raise(errors.USAGE, "`%s` takes two inputs, each a file, a folder or a store: the old and the new", name)
  end
  for _, option in ipairs { "save", "state", "shard", "follow" } do
    if settings.values[option] then
      errors.raise(errors.USAGE, "`%s` does not take %s", name, options.spelling(option))
    end
  end
  for i, input in ipairs(request.inputs) do
    sides[i] = { listing = inputs.list({ input }, options.written_files()) }
  end
  return setmetatable({ request = request, sides = sides, context = {} }, Comparison)
end

---A store is read with the options that it was saved with, and so is a log that it is compared with.
function Comparison:read()
  local given, first = settings.values, self.sides[1].listing.stores[1] and 1 or 2
  for _, i in ipairs { first, 3 - first } do
    local side, request = self.sides[i], self.request
    settings.use(side.listing.stores[1] and given or settings.values)
    side.analysis =
      Analysis.open { inputs = {}, listing = side.listing, report = request.report, output = request.output }
    side.analysis:read()
    side.values = settings.values
  end
end

---@param outlet? Outlet
---@return Document
function Comparison:document(outlet)
  local old, new = self.sides[1], self.sides[2]
  settings.use(old.values)
  local tables, settled = old.analysis:results()
  new.analysis.context.before = { tables = tables, input = settled.input, format = old.analysis.context.format }
  new.analysis.context.say = self.context.say
  settings.use(new.values)
  local document, both = new.analysis:document(outlet), {}
  for name, value in pairs(document.input) do
    both[name] = value
  end
  for name, value in pairs(settled.input) do
    both[name] = name ~= "complete" and value + (both[name] or 0) or value and both[name]
  end
  document.input = both
  document.warnings = table.move(document.warnings, 1, #document.warnings, #settled.warnings + 1, settled.warnings)
  return document
end

return Comparison
