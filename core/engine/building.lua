-- From what a run has read to its document.
local Reader = require "engine.reader"
local accounts = require "engine.accounts"
local catalog = require "script.catalog"
local errors = require "script.errors"
local names_of = require "script.names_of"
local native = require "native"
local query = require "engine.query"
local settings = require "script.settings"
local sorted_keys = require "script.sorted_keys"

local building = {}

---Says why a report has nothing in it.
---@param format? Rule
---@param settled Accounts
---@return Item?
local function emptiness(format, settled)
  local input = settled.input
  if input.records > 0 or not input.complete or input.failed > 0 then
    return nil
  elseif input.bytes == 0 or not format then
    return { is = "note", text = input.skipped and "There is no input of the right kind." or "The input is empty." }
  end
  local text = ("The format `%s` found no records in %s."):format(format.name, accounts.counted(input.lines, "line"))
  local own = format.site or format.path == "the pattern"
  local hint = format.hint or own and "To see where matching stops, put `explain` after moonsift."
  return { is = "note", text = hint and text .. " " .. hint or text }
end

---A null column is nil, so a report that misspells one would otherwise never know.
---@param rows Rows
---@param report Rule
local function catch_misspellings(rows, report)
  local known = {}
  for _, column in ipairs(rows.columns) do
    known[column.name] = true
  end
  getmetatable(rows[1]).__index = function(_, name)
    if not known[name] and type(name) == "string" and debug.getinfo(2, "S").source == "@" .. report.path then
      local hint = errors.suggest(name, sorted_keys(known)):match("^; did you.*")
      known[name] = not hint or errors.mistake(nil, "the row has no column `%s`%s", name, hint)
    end
  end
end

---The report's tables as rows, and the accounts of what was read.
---@param analysis Analysis
---@return table<string, table[]>
---@return Accounts
function building.results(analysis)
  local ledger = analysis.history and analysis.history.ledger
  local settled = accounts.settle(
    ledger or analysis.job,
    analysis.kinds,
    ledger and ledger:listing(analysis.listing) or analysis.listing
  )
  for _, remark in ipairs(ledger and analysis.history.remarks or {}) do
    table.insert(settled.warnings, remark)
  end
  if settled.input.bytes > (analysis.surveyed_bytes or math.huge) then
    table.insert(settled.warnings, "the input grew meanwhile, and a field that only its new lines have has no column")
  end
  local functions, tables = Reader.functions(analysis.report, analysis.format), {}
  settings.allow(analysis.report.path, settled.input.bytes, settings.ANY_MEMORY)
  for i, each in ipairs(analysis.tables) do
    tables[each.name] = query.rows(each, analysis.job, i, functions, settled.units)
    if analysis.report.site and tables[each.name][1] then
      catch_misspellings(tables[each.name], analysis.report)
    end
  end
  if tables._repeats then
    local warning = require("engine.repeats").warning(tables._repeats)
    table.insert(settled.warnings, warning)
    table.insert(analysis.listing.warnings, warning) -- which a store keeps
    tables._repeats = nil
  end
  settings.allow(analysis.report.path, collectgarbage("count") * 1024)
  analysis.context.input = settled.input
  if analysis.format then
    analysis.context.state, analysis.format.finished = analysis.format.finished, nil
  end
  return setmetatable(tables, {
    __index = function(_, name)
      errors.mistake(nil, "the report has no table `%s`%s", name, errors.suggest(name, sorted_keys(tables)))
    end,
  }),
    settled
end

---@param report Rule
---@param built any what the report's `build` returned
---@param document Document
function building.add_items(report, built, document)
  if type(built) ~= "table" or built.is then
    errors.mistake(report.place, "`build` must return a list: return { fact { }, rows { } }")
  end
  local last = 0
  for index in pairs(built) do
    last = math.max(last, math.tointeger(index) or 0)
  end
  for i = 1, last do
    local item = built[i]
    if item and (type(item) ~= "table" or not item.is) then
      errors.mistake(report.place, "item %d that `build` returned is not a fact, rows or note", i)
    end
    table.insert(document.items, item or nil)
    if item and item.is == "rows" and (not document.main or item.name == report.name) then
      document.main = item
    end
  end
end

---A report that refuses its tables may do so because the input was damaged, so that is told first.
---@param problem any
---@param settled Accounts
local function raise_with_damage(problem, settled)
  local code, message = errors.describe(problem)
  if code == errors.INPUT and settled.warnings[1] then
    errors.raise(code, "%s\nmoonsift: %s", table.concat(settled.warnings, "\nmoonsift: "), message)
  end
  error(problem, 0)
end

---Where records could not go straight out, a report's own stream gets them from its tables.
---@param analysis Analysis
---@param tables table<string, table[]>
---@param write fun(...: string)
local function write_unstreamed(analysis, tables, write)
  local stream = analysis.report.stream
  write(stream.head({}, { report = analysis.report.name }))
  for _, each in ipairs(analysis.tables) do
    local names = each.streams == false and names_of(each.keys)
    local pieces = names and stream.pieces(names)
    for _, row in ipairs(names and tables[each.name] or {}) do
      write(native.encode_row(row, names, pieces, stream.style))
    end
  end
end

---Builds the document. A report that writes its own bytes does so to the outlet, and leaves the items empty.
---@param analysis Analysis
---@param outlet? Outlet
---@return Document
function building.document(analysis, outlet)
  local tables, settled = building.results(analysis)
  local report = analysis.report
  local document = { report = report.name, input = settled.input, warnings = settled.warnings, items = {} }
  document.format = #settled.formats > 1 and table.concat(settled.formats, ", ")
    or analysis.format and analysis.format.name
  if report.write then
    if not outlet then
      return errors.raise(errors.USAGE, "`%s` writes its own output, so it runs only as a command", report.name)
    end
    document.written = true
    local write = outlet:writer()
    if report.stream and not analysis.streaming then
      write_unstreamed(analysis, tables, write)
    end
    local ok, result = native.try(report.write, tables, write, analysis.context)
    if not ok then
      raise_with_damage(result, settled)
    end
    building.add_items(report, result or {}, document)
    outlet:write("")
  else
    building.add_items(report, report.build(tables, analysis.context), document)
    table.insert(document.items, emptiness(analysis.format, settled))
  end
  if settings.values.fail_if then
    require("engine.check").apply(document, analysis.job, Reader.functions(report, analysis.format))
  end
  if settings.values.save and not analysis.passing then
    require("engine.stores.saving").save(analysis)
  end
  for _, problem in ipairs(catalog.problems()) do
    table.insert(document.warnings, "a rule was not loaded: " .. problem)
  end
  return document
end

return building
