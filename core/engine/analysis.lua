-- One run, from a list of inputs to a document.
local Reader = require "engine.reader"
local accounts = require "engine.accounts"
local catalog = require "script.catalog"
local errors = require "script.errors"
local inputs = require "engine.inputs"
local native = require "native"
local options = require "engine.options"
local query = require "engine.query"
local selection = require "engine.selection"
local settings = require "script.settings"

---@class Request
---@field inputs (string|Pushed)[]
---@field growing? boolean they may get longer
---@field report? Rule by default, the detected format's
---@field output? Rule where it is known beforehand, so that only the rows to be shown are made
---@field outlet? Outlet lets records be written as they are read

---@class Analysis
---@field job Job
---@field report Rule
---@field format? Rule
---@field context table what the report's functions are told
---@field tables Query[]
---@field streaming boolean
---@field private kinds table<string, boolean>
---@field listing Listing
local Analysis = {}
Analysis.__index = Analysis

local MOST_THREADS = 256

function Analysis:__close()
  self.job:close()
end

---The files that the options in force will write.
---@return string[]
local function written_files()
  local paths = {}
  for name, value in pairs(settings.values) do
    paths[#paths + 1] = (settings.declared[name] or {}).type == "output" and value or nil
  end
  return paths
end

---Decides whether the report's one table of records can go straight to the output.
---@param request Request
---@return Query?
---@return table stream the report's own, or else the output's
function Analysis:streamed_table(request)
  local stream, streamed = request.outlet and request.output and (self.report.stream or request.output.stream), nil
  for _, candidate in ipairs(self.tables) do
    local open = candidate.keys[1] and candidate.keys[1].name == "_all"
    local possible = stream and not candidate.sort and not candidate.limit and (stream.named or not open)
    candidate.streams = possible and candidate.streams or nil
    streamed = streamed or candidate.streams and candidate
  end
  return streamed, stream
end

---@param chosen Selection
---@param request Request
function Analysis:configure(chosen, request)
  local values, format, streamed, stream = settings.values, chosen.format, self:streamed_table(request)
  ---@type Orders
  local orders = {
    rules = catalog.site_files(),
    values = values,
    report = self.report.name,
    output = streamed and request.output.name,
    tables = self.tables,
    kinds = self.kinds,
    lead = format and format.name,
    presumed = chosen.presumed,
    settled = { [tostring(chosen.file and chosen.file.index)] = true },
    skipped = format and format.skip and format.skip(self.listing.paths),
    single = #self.listing.paths == 1,
  }
  local shapes = {}
  for i, each in ipairs(self.tables) do
    shapes[i] = query.shape(each)
  end
  local threads = format and Reader.settle_state(format, self.kinds) == "run" and 1 or values.threads
  self.job:configure {
    settings = native.serialize(orders),
    shapes = shapes,
    threads = math.min(threads and threads > 0 and threads or native.cpus(), MOST_THREADS),
    memory = settings.memory(),
    year = values.year,
    outlet = streamed and request.outlet,
    unwritten_prefix = streamed and stream.separator,
  }
  if streamed then
    local names = {}
    for i, key in ipairs(streamed.keys) do
      names[i] = key.name
    end
    self.streaming = true
    request.outlet:write(stream.head(names, { report = self.report.name, table = streamed.name }))
  end
end

---Lists the inputs, chooses the format and the report, and gets ready to read. Close the result.
---@param request Request
---@return Analysis
function Analysis.open(request)
  local values = settings.values
  settings.allow("moonsift")
  local listing = inputs.list(request.inputs, written_files())
  if #listing.paths == 0 and not listing.complete then
    errors.raise(errors.INPUT, "%s", table.concat(listing.warnings, "\n"))
  end
  local self = setmetatable({ listing = listing }, Analysis)
  self.job = native.job { chunk_size = values.chunk_size and math.max(values.chunk_size, 1), growing = request.growing }
  local unfinished <close> = setmetatable({ job = self.job }, Analysis)
  for i, path in ipairs(listing.paths) do
    self.job:add(path, listing.named[i], listing.texts[i])
    if listing.texts[i] then
      self.job:push(i, listing.texts[i])
    end
  end
  local chosen = selection.choose(self.job, #listing.paths, request.report)
  local limit = values.limit or request.output and request.output.limit
  self.report, self.format, self.context = chosen.report, chosen.format, { limit = limit ~= 0 and limit or nil }
  self.context.for_people = request.output ~= nil and request.output.limit ~= nil
  if chosen.format then
    options.check_all_used { self.report, self.format, request.output }
  end
  self.tables, self.kinds = selection.tables(chosen, self.context)
  self:configure(chosen, request)
  unfinished.job = { close = type }
  return self
end

---@param growing? boolean the inputs may get longer, and will be read again
function Analysis:read(growing)
  self.job:read(growing)
end

---Says why a report has nothing in it.
---@param settled Accounts
---@return Item?
function Analysis:emptiness(settled)
  local input, format = settled.input, self.format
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
      local hint = errors.suggest(name, errors.names(known)):match("^; did you.*")
      known[name] = not hint or errors.mistake(nil, "the row has no column `%s`%s", name, hint)
    end
  end
end

---The report's tables as rows, and the accounts of what was read.
---@return table<string, table[]>
---@return Accounts
function Analysis:results()
  local settled = accounts.settle(self.job, self.kinds, self.listing)
  local functions, tables = Reader.functions(self.report, self.format), {}
  settings.allow(self.report.path, settings.memory())
  for i, each in ipairs(self.tables) do
    tables[each.name] = query.rows(each, self.job, i, functions, settled.units)
    if self.report.site and tables[each.name][1] then
      catch_misspellings(tables[each.name], self.report)
    end
  end
  settings.allow(self.report.path, collectgarbage("count") * 1024)
  self.context.input = settled.input
  if self.format then
    self.context.state, self.format.finished = self.format.finished, nil
  end
  return setmetatable(tables, {
    __index = function(_, name)
      errors.mistake(nil, "the report has no table `%s`%s", name, errors.suggest(name, errors.names(tables)))
    end,
  }),
    settled
end

---@param built any what the report's `build` returned
---@param document Document
function Analysis:add_items(built, document)
  if type(built) ~= "table" or built.is then
    errors.mistake(self.report.place, "`build` must return a list: return { fact { }, rows { } }")
  end
  local last = 0
  for index in pairs(built) do
    last = math.max(last, math.tointeger(index) or 0)
  end
  for i = 1, last do
    local item = built[i]
    if item and (type(item) ~= "table" or not item.is) then
      errors.mistake(self.report.place, "item %d that `build` returned is not a fact, rows or note", i)
    end
    table.insert(document.items, item or nil)
    if item and item.is == "rows" and (not document.main or item.name == self.report.name) then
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

---Builds the document. A report that writes its own bytes does so to the outlet, and leaves the items empty.
---@param outlet? Outlet
---@return Document
function Analysis:document(outlet)
  local tables, settled = self:results()
  local report = self.report
  local document = { report = report.name, input = settled.input, warnings = settled.warnings, items = {} }
  document.format = #settled.formats > 1 and table.concat(settled.formats, ", ") or self.format and self.format.name
  if report.write then
    if not outlet then
      errors.raise(errors.USAGE, "`%s` writes its own output, so it runs only as a command", report.name)
    end
    document.written = true
    local write, flush = require("engine.render").writer(outlet)
    local ok, result = native.try(report.write, tables, write, self.context)
    if not ok then
      raise_with_damage(result, settled)
    end
    self:add_items(result or {}, document)
    flush()
  else
    self:add_items(report.build(tables, self.context), document)
    table.insert(document.items, self:emptiness(settled))
  end
  for _, problem in ipairs(catalog.problems()) do
    table.insert(document.warnings, "a rule was not loaded: " .. problem)
  end
  return document
end

---The document that growing inputs would give if they ended now, less any line that has no end yet.
---@param outlet? Outlet
---@return Document
function Analysis:preview(outlet)
  local _ <close> = setmetatable({}, {
    __close = function()
      self.job:preview(false)
    end,
  })
  self.job:preview(true)
  return self:document(outlet)
end

---The status that a document calls for, and why.
---@param document Document
---@return integer code
---@return string? message
function Analysis.status(document)
  if not document.input.complete or settings.values.strict and document.input.failed > 0 then
    return errors.INCOMPLETE, table.concat(document.warnings, "\n")
  end
  for _, item in ipairs(document.items) do
    if item.is == "failure" then
      return errors.CHECK_FAILED, item.text
    end
  end
  return errors.OK
end

return Analysis
