-- The stores among a run's inputs. The first gives the run its report, format and options; all give their rows.
local Ledger = require "engine.stores.ledger"
local Reader = require "engine.reader"
local StoreFile = require "engine.stores.file"
local catalog = require "script.catalog"
local description = require "engine.stores.description"
local errors = require "script.errors"
local native = require "native"
local options = require "engine.options"
local settings = require "script.settings"
local sharding = require "engine.stores.sharding"
local sorted_keys = require "script.sorted_keys"
local sources = require "engine.stores.sources"

---@class History
---@field stores StoreFile[]
---@field first? StoreFile the first that has a format, which one made from empty input lacks
---@field ledger Ledger
---@field ranks integer how many its inputs take
---@field runs string[]
---@field sources Source[]
---@field shards? Shards those that are here of a set that is not complete
---@field remarks string[] for this run only
---@field format? Rule
---@field exact? boolean its tables are to go on growing, so none may be narrowed
---@field private first_ranks integer[] by store
---@field private narrowed? boolean the user chose columns, so the stores need only have those
local History = {}
History.__index = History

---The core's options that shape a store, and whether they act as the input is read.
local SHAPING = { format = true, pattern = true, regex = true, year = true, where = false, sort = false, zone = false }

function History:close()
  for _, store in ipairs(self.stores) do
    store:close()
  end
end

---@param store StoreFile
---@param owners table<string, StoreFile> by run
function History:add_runs(store, owners)
  for _, run in ipairs(store.description.runs) do
    if owners[run] then
      local layout = "%s and %s hold the same run, which would be counted twice"
      errors.raise(errors.INPUT, layout, native.printable(owners[run].path), native.printable(store.path))
    end
    owners[run], self.runs[#self.runs + 1] = store, run
  end
end

---@param paths string[]
---@return History
function History.open(paths)
  local self = setmetatable({ stores = {}, first_ranks = {}, runs = {}, ranks = 0, remarks = {} }, History)
  self.ledger = Ledger.new()
  local owners, sets = {}, {}
  for i, path in ipairs(paths) do
    local store = StoreFile.open(path)
    local saved = store.description
    self.stores[i], self.first = store, self.first or saved.format and store or nil
    if i > 1 then
      store:close() -- there may be more than can be open at once
    end
    -- The shards of a set number their inputs alike.
    local set = saved.shards and sharding.gather(sets, store, self.ranks)
    self.first_ranks[i] = set and set.first_rank or self.ranks
    self.ranks = math.max(self.ranks, self.first_ranks[i] + saved.inputs)
    self:add_runs(store, owners)
    self.ledger:add(saved.accounts, self.first_ranks[i])
    self.ledger:add_shares(set and saved.shards.lines or {}, self.first_ranks[i])
  end
  self.shards, self.remarks = sharding.check_complete(sets, #paths)
  self.ledger.partial = self.remarks[1] ~= nil
  return self
end

---The options in force that a store of this report and format remembers.
---@param values table<string, any>
---@param report Rule
---@param format? Rule
---@return table<string, any>
function History.shaping_options(values, report, format)
  local kept = {}
  for name, value in pairs(values) do
    local own = report.options and report.options[name] or format and format.options and format.options[name]
    if own and own.type ~= "output" and not options.is_core(name) or SHAPING[name] ~= nil then
      kept[name] = value
    end
  end
  return kept
end

---Stands in for a format whose rule is not here. It reads nothing, but knows its kinds and its own table.
---@param saved table
---@return Rule
local function stand_in(saved)
  local format = { is = "format", name = saved.name, path = saved.name, place = saved.name, absent = true }
  format.main, format.top = saved.main, saved.top
  for i, kind in ipairs(saved.kinds) do
    format[i] = { kind.name, is = "kind" }
  end
  return format
end

---An option that acts as the input is read cannot change what was read before.
---@param given table<string, any>
---@param saved table<string, any>
function History:check_reading_options(given, saved)
  for _, name in ipairs(sorted_keys(given)) do
    local acts = SHAPING[name] or self.format.options and self.format.options[name] or self.exact and name == "zone"
    local same = native.serialize(given[name]) == native.serialize(saved[name])
      or name == "format" and given.format == self.format.name
    if acts and not same then
      local layout = "%s was read with another %s; leave that option out, or read the logs again"
      errors.raise(errors.USAGE, layout, native.printable(self.first.path), options.spelling(name))
    end
  end
end

---Puts the first store's options into force, under those that were given.
---@param report? Rule
---@param reads_logs boolean
---@return Rule? report
function History:adopt(report, reads_logs)
  if not self.first then
    return report or self.stores[1] and catalog.find("report", self.stores[1].description.report)
  end
  local saved, given, path = self.first.description, settings.values, native.printable(self.first.path)
  local hint = "%s needs the %s `%s`; say where its rule is with --rules"
  report = report
    or catalog.find("report", saved.report)
    or errors.raise(errors.USAGE, hint, path, "report", native.printable(saved.report))
  local by_pattern = saved.options.pattern or saved.options.regex
  self.format = not by_pattern and catalog.find("format", saved.format.name) or stand_in(saved.format)
  if self.format.absent and reads_logs and not by_pattern then
    errors.raise(errors.USAGE, hint, path, "format", native.printable(saved.format.name))
  elseif self.exact or not reads_logs then
    self:check_reading_options(given, saved.options)
  end
  local values = History.shaping_options(saved.options, assert(report), self.format)
  values.sort = assert(report).name == saved.report and not given.show and values.sort or nil
  for name, value in pairs(given) do
    values[name] = value
  end
  settings.use(values)
  self.format = (values.pattern or values.regex) and Reader.format_named(saved.format.name)
    or given.format and reads_logs and catalog.get("format", given.format)
    or self.format
  self.narrowed = not self.exact and (given.by or given.show) ~= nil
  return report
end

---What selection.choose would have made of the inputs that were saved.
---@param report Rule
---@return Selection
function History:selection(report)
  local saved, kinds = assert(self.first.description.format), {}
  for _, kind in ipairs(saved.kinds) do
    kinds[kind.name] = { name = kind.name, names = kind.fields, has = {}, open = kind.open }
    for _, field in ipairs(kind.fields) do
      kinds[kind.name].has[field] = true
    end
  end
  -- The format's own table stays as it was saved, unless it has a function, which a store does not hold.
  local own = assert(self.format).top
  local layout = { kinds = kinds, top = own and own.head and own or saved.top }
  return { report = report, format = self.format, presumed = saved.presumed, layout = layout }
end

---@param tables SavedTable[]
---@return string
local function all_words(tables)
  local words = {}
  for i, saved in ipairs(tables) do
    words[i] = description.words(saved)
  end
  table.sort(words)
  return "\n  " .. table.concat(words, "\n  ")
end

---The saved table that can fill a wanted one, and how. One of the same name comes first.
---@param store StoreFile
---@param wanted SavedTable
---@return SavedTable
---@return table how
function History:source_of(store, wanted)
  local source, how
  for _, saved in ipairs(store.description.tables) do
    local possible = (not source or saved.name == wanted.name) and description.unpacking(wanted, saved)
    if possible and not (self.exact and description.words(saved) ~= description.words(wanted)) then
      source, how = saved, possible
    end
  end
  if not source then
    local layout = "%s does not have the table that this run needs:%s\nIt has:%s"
    local path, tables = native.printable(store.path), store.description.tables
    errors.raise(errors.INPUT, layout, path, all_words { wanted }, all_words(tables))
  end
  return source, how
end

---@param index integer
---@param role string
---@param places integer[] among the saved columns
---@param columns table[]
function History:take_units(index, role, places, columns)
  for i, place in ipairs(places) do
    local key = index .. " " .. role .. " " .. i
    self.ledger.units[key] = self.ledger.units[key] or columns[place].unit
  end
end

---@param job Job
---@param index integer
---@param wanted SavedTable
---@param store StoreFile
---@param first_rank integer
function History:load_table(job, index, wanted, store, first_rank)
  local saved, how = self:source_of(store, wanted)
  for _, bound in ipairs(self.exact and {} or { "since", "until" }) do
    if wanted[bound] and wanted[bound] ~= saved[bound] then
      errors.raise(errors.USAGE, "--%s cannot filter the rows of %s", bound, native.printable(store.path))
    end
  end
  how.first_rank = first_rank
  self:take_units(index, "key", how.key_sources, saved.keys)
  self:take_units(index, "argument", how.accumulator_sources, saved.accumulators)
  job:unpack(index, "", how, saved.dropped)
  for _, digest in ipairs(saved.pieces) do
    if not job:unpack(index, store:piece(digest), how) then
      store:refuse("some rows cannot be read")
    end
  end
end

---Merges every store's rows into the job's tables.
---@param job Job
---@param wanted table<integer, SavedTable> by the job's index
---@param logs? string[] that are to be added to them
function History:load(job, wanted, logs)
  local expected = self.first and all_words(self.first.description.tables)
  for i, store in ipairs(self.stores) do
    local words = store.description.format and all_words(store.description.tables)
    if words and words ~= expected and not self.narrowed then
      local layout = "the stores have different tables, so they cannot be merged.\n%s has:%s\n%s has:%s"
      local first, other = native.printable(self.first.path), native.printable(store.path)
      errors.raise(errors.INPUT, layout, first, expected, other, words)
    end
    for index, definition in pairs(words and wanted or {}) do
      self:load_table(job, index, definition, store, self.first_ranks[i])
    end
    store:close()
  end
  self.sources, self.remarks[#self.remarks + 1] = sources.gather(self.stores, logs or {})
end

return History
