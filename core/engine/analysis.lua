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
---@field adjust? fun(query: Query) changes the first table before it is used
---@field outlet? Outlet lets records be written as they are read
---@field say? fun(text: string) writes to standard output
---@field listing? Listing in place of the inputs, for one side of a comparison
---@field history? History of a session, which also has `add_inputs`
---@field add_inputs? fun(job: Job): integer adds a session's files, and says how many inputs there then are
---@field commits_later? boolean the caller will `commit`, once the document is out

---@class Analysis
---@field job Job
---@field report Rule
---@field format? Rule
---@field context table what the report's functions are told
---@field tables Query[]
---@field streaming boolean
---@field surveyed_bytes? integer what a first pass read to find the columns
---@field chosen Selection
---@field history History where stores are read or written
---@field ranks integer how many inputs there are, with those of the stores
---@field shard? Shards
---@field passing? boolean more will be read, so --save waits
---@field kinds table<string, boolean>
---@field listing Listing
local Analysis = {}
Analysis.__index = Analysis

local MOST_THREADS = 256

function Analysis:__close()
  self.job:close()
  if self.history then
    self.history:close()
  end
end

---@param each Query
---@return string[]
local function key_names(each)
  local names = {}
  for i, key in ipairs(each.keys) do
    names[i] = key.name
  end
  return names
end

---Decides whether the report's one table of records can go straight to the output.
---@param request Request
---@return Query?
---@return table stream the report's own, or else the output's
function Analysis:streamed_table(request)
  local stream, streamed = request.outlet and request.output and (self.report.stream or request.output.stream), nil
  local values = settings.values
  local gathers = values.save or values.fail_if or self.history and self.history.first and not values.state
  for _, candidate in ipairs(self.tables) do
    -- A state file does not keep the records that it has shown.
    candidate.fleeting = values.state and not values.save and candidate.streams or nil
    local open = candidate.keys[1] and candidate.keys[1].name == "_all"
    local possible = stream and candidate.streams and not (gathers or candidate.sort or candidate.limit)
    if possible and open and not stream.named then
      possible = require("engine.spreading").find_columns(self, request, candidate)
    end
    candidate.streams = candidate.streams and (possible or false) -- false if it wanted to and cannot
    streamed = streamed or candidate.streams and candidate or nil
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
    lead = format and not format.absent and format.name or nil,
    presumed = chosen.presumed,
    settled = { [tostring(chosen.file and chosen.file.index)] = true },
    skipped = format and format.skip and format.skip(self.listing.paths),
    single = #self.listing.paths == 1 and not self.history,
  }
  local shapes = {}
  for i, each in ipairs(self.tables) do
    shapes[i] = query.shape(each)
    each.cut = shapes[i].keep_limit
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
    self.streaming = true
    request.outlet:write(stream.head(key_names(streamed), { report = self.report.name, table = streamed.name }))
  end
end

---The report's tables. Those that are to be saved or checked are made as if for --limit 0.
---@param request Request
function Analysis:choose_tables(request)
  local values, context = settings.values, self.context
  local limit = values.limit or request.output and request.output.limit
  context.limit, context.for_people = limit ~= 0 and limit or nil, request.output ~= nil and request.output.limit ~= nil
  self.tables, self.kinds = selection.tables(self.chosen, context)
  if not self.history and not values.fail_if then
    return
  end
  local shown, given = {}, values.limit
  for _, each in ipairs(values.fail_if and {} or self.tables) do
    shown[each.name] = each.limit
  end
  local shown_limit = not values.fail_if and context.limit or nil
  values.limit, context.limit = 0, nil
  self.tables, self.kinds = selection.tables(self.chosen, context)
  values.limit, context.limit = given, shown_limit
  for _, each in ipairs(self.tables) do
    each.shown_limit = shown[each.name]
  end
end

---A table as a store describes it.
---@param index integer
---@return SavedTable
function Analysis:definition(index)
  return require("engine.stores.description").define(self.tables[index], self.tables[index].cut)
end

---Fills the tables from the stores. From here on, a table's limit only cuts what is shown.
function Analysis:load_history()
  local wanted = {}
  for i, each in ipairs(self.tables) do
    wanted[i] = not each.fleeting and self:definition(i) or nil
    each.limit = each.shown_limit or each.limit
  end
  self.history.ledger.job = self.job
  self.history:load(self.job, wanted)
end

---@param request Request
---@return integer count
function Analysis:add_inputs(request)
  local listing, first_rank = self.listing, self.history and self.history.ranks or 0
  for i, path in ipairs(listing.paths) do
    self.job:add(path, listing.named[i], listing.texts[i], first_rank + i - 1)
    if listing.texts[i] then
      self.job:push(i, listing.texts[i])
    end
  end
  self.ranks = first_rank + #listing.paths
  self.shard = settings.values.shard and require("engine.stores.sharding").assign(self.job, listing)
  return request.add_inputs and request.add_inputs(self.job) or #listing.paths
end

---@param request Request
function Analysis:prepare(request)
  local values, listing, report = settings.values, self.listing, request.report
  if values.fail_if then
    require("engine.expression").parse(values.fail_if, false)
  end
  if values.save then
    require("engine.stores.file").check_target(values.save)
  end
  if request.history or listing.stores[1] or values.save or values.shard then
    self.history = request.history or require("engine.stores.history").open(listing.stores)
    report = self.history:adopt(report, listing.paths[1] ~= nil or request.history ~= nil)
  end
  local count, history = self:add_inputs(request), self.history
  self.chosen = history and history.first and history:selection(assert(report))
    or selection.choose(self.job, count, report)
  self.report, self.format, self.context = self.chosen.report, self.chosen.format, { say = request.say }
  if self.format then
    options.check_all_used { self.report, self.format, request.output }
  end
  self:choose_tables(request)
  if request.adjust then
    request.adjust(self.tables[1])
  end
  if self.shard then
    require("engine.stores.sharding").check_format(self.format, self.kinds)
  end
  self:configure(self.chosen, request)
  if history then
    self:load_history()
  end
end

---Lists the inputs, chooses the format and the report, and gets ready to read. Close the result.
---For a comparison, and with --state, it is another object that has `read` and `document`.
---@param request Request
---@return Analysis
function Analysis.open(request)
  local values = settings.values
  settings.allow("moonsift")
  if request.report and request.report.compares and not request.listing then
    return require("engine.stores.comparing").open(request) --[[@as Analysis]]
  elseif values.state and not request.history then
    return require("engine.stores.session").open(request) --[[@as Analysis]]
  end
  local listing = request.listing or inputs.list(request.inputs, options.written_files())
  if #listing.paths + #listing.stores == 0 and not listing.complete then
    errors.raise(errors.INPUT, "%s", table.concat(listing.warnings, "\n"))
  end
  local self = setmetatable({ listing = listing }, Analysis)
  self.job = native.job { chunk_size = values.chunk_size and math.max(values.chunk_size, 1), growing = request.growing }
  local _ <close> = setmetatable({}, {
    __close = function(_, failure)
      return failure and self:__close()
    end,
  })
  self:prepare(request)
  return self
end

---@param growing? boolean the inputs may get longer, and will be read again
function Analysis:read(growing)
  self.job:read(growing)
  self.passing = growing
  if self.shard then
    require("engine.stores.sharding").settle(self)
  end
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
  local ledger = self.history and self.history.ledger
  local settled =
    accounts.settle(ledger or self.job, self.kinds, ledger and ledger:listing(self.listing) or self.listing)
  for _, remark in ipairs(ledger and self.history.remarks or {}) do
    table.insert(settled.warnings, remark)
  end
  if settled.input.bytes > (self.surveyed_bytes or math.huge) then
    table.insert(settled.warnings, "the input grew meanwhile, and a field that only its new lines have has no column")
  end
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

---Where records could not go straight out, a report's own stream gets them from its tables.
---@param tables table<string, table[]>
---@param write fun(...: string)
function Analysis:write_unstreamed(tables, write)
  local stream = self.report.stream
  write(stream.head({}, { report = self.report.name }))
  for _, each in ipairs(self.tables) do
    local names = each.streams == false and key_names(each)
    local pieces = names and stream.pieces(names)
    for _, row in ipairs(names and tables[each.name] or {}) do
      write(native.encode_row(row, names, pieces, stream.style))
    end
  end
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
      return errors.raise(errors.USAGE, "`%s` writes its own output, so it runs only as a command", report.name)
    end
    document.written = true
    local write = outlet:writer()
    if report.stream and not self.streaming then
      self:write_unstreamed(tables, write)
    end
    local ok, result = native.try(report.write, tables, write, self.context)
    if not ok then
      raise_with_damage(result, settled)
    end
    self:add_items(result or {}, document)
    outlet:write("")
  else
    self:add_items(report.build(tables, self.context), document)
    table.insert(document.items, self:emptiness(settled))
  end
  if settings.values.fail_if then
    require("engine.check").apply(document, self.job, Reader.functions(report, self.format))
  end
  if settings.values.save and not self.passing then
    require("engine.stores.saving").save(self)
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
