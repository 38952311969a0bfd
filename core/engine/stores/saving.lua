-- Writing an analysis out as a store.
local History = require "engine.stores.history"
local Reader = require "engine.reader"
local StoreFile = require "engine.stores.file"
local description = require "engine.stores.description"
local errors = require "script.errors"
local inputs = require "engine.inputs"
local native = require "native"
local query = require "engine.query"
local settings = require "script.settings"
local sources = require "engine.stores.sources"

local saving = {}

local list = description.list

---A name for a run that no other has, by which a store that is merged twice is noticed.
---@param analysis Analysis
---@return string
function saving.new_run(analysis)
  local seconds, clock = native.now()
  return native.digest(("%d %a %p %d"):format(seconds, clock, analysis, math.random(0)))
end

---A value less its functions.
---@param value any
---@return any
local function plain(value)
  if type(value) ~= "table" then
    return value
  end
  local copy = {}
  for key, member in pairs(value) do
    if type(member) ~= "function" then
      copy[key] = plain(member)
    end
  end
  return copy
end

---@param analysis Analysis
---@return table?
local function describe_format(analysis)
  local chosen, told, kinds = analysis.chosen, analysis.context.format, list()
  if not told then
    return nil
  end
  for i, name in ipairs(told.kinds) do
    local kind = chosen.layout.kinds[name] or { names = {} }
    kinds[i] = { name = name, fields = list(plain(kind.names)), open = kind.open or nil }
  end
  return { name = told.name, main = told.main, top = plain(told.top), kinds = kinds, presumed = chosen.presumed }
end

---@param file StoreFile
---@param analysis Analysis
---@param index integer
---@param units table<string, string>
---@return SavedTable
local function add_table(file, analysis, index, units)
  local table_query, saved = analysis.tables[index], analysis:definition(index)
  for role, columns in pairs { key = saved.keys, argument = saved.accumulators } do
    for i, column in ipairs(columns) do
      column.unit = units[index .. " " .. role .. " " .. i]
    end
  end
  saved.dropped = analysis.job:pack(index, function(piece)
    table.insert(saved.pieces, file:add_piece(piece))
  end)
  local selection = query.select_rows(table_query, Reader.functions(analysis.report, analysis.format), function(role, i)
    return units[index .. " " .. role .. " " .. i]
  end)
  file:add_table(table_query.name, analysis.job, index, selection)
  return saved
end

---@class SaveOrders
---@field accounts table
---@field runs string[]
---@field sources? Source[]
---@field inputs integer
---@field shards? Shards
---@field progress? string
---@field rules? table<string, string>

---@param analysis Analysis
---@param path string
---@param orders SaveOrders
function saving.write(analysis, path, orders)
  local file <close> = StoreFile.create(path, orders.progress ~= nil)
  file:begin()
  local tables, units = list(), analysis.history.ledger:summary().units
  for index, table_query in ipairs(analysis.tables) do
    tables[#tables + 1] = not table_query.fleeting and add_table(file, analysis, index, units) or nil
  end
  file:commit {
    made_by = "moonsift " .. native.version,
    report = analysis.report.name,
    options = History.shaping_options(settings.values, analysis.report, analysis.format),
    format = describe_format(analysis),
    tables = tables,
    accounts = orders.accounts,
    runs = list(orders.runs),
    sources = orders.sources,
    inputs = orders.inputs,
    shards = orders.shards,
    rules = orders.rules,
    progress = orders.progress and file:add_piece(orders.progress),
  }
end

---Does what --save asks.
---@param analysis Analysis
function saving.save(analysis)
  local history = analysis.history
  if history.ledger.partial and not analysis.shard and (not history.shards or analysis.ranks > history.ranks) then
    errors.raise(errors.USAGE, "with shards missing, --save takes the shards of one run and no other input")
  end
  local runs = table.move(history.runs, 1, #history.runs, 1, {})
  runs[#runs + 1] = analysis.ranks > history.ranks and saving.new_run(analysis) or nil
  local logs = list(table.move(history.sources, 1, #history.sources, 1, {}))
  if not settings.values.state and not (analysis.shard and analysis.shard.have[1] > 1) then
    sources.add_sample(inputs.paths(analysis.listing), logs)
  end
  saving.write(analysis, settings.values.save, {
    accounts = history.ledger:accounts(analysis.listing),
    runs = runs,
    sources = logs,
    inputs = analysis.ranks,
    shards = history.shards,
  })
end

return saving
