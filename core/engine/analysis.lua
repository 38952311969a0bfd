-- One run, from a list of inputs to a document.
local Reader = require "engine.reader"
local building = require "engine.building"
local catalog = require "script.catalog"
local errors = require "script.errors"
local inputs = require "engine.inputs"
local names_of = require "script.names_of"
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

local MANY_PATHS = 2000
local MOST_THREADS = 256

function Analysis:__close()
  self.job:close()
  if self.history then
    self.history:close()
  end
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
    candidate.fleeting = candidate.fleeting or values.state and not values.save and candidate.streams or nil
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
    settled = chosen.file and chosen.file.index,
    skipped = format and format.skip and format.skip((inputs.paths(self.listing))),
    single = self.listing.count == 1 and not self.history,
  }
  local shapes = {}
  for i, each in ipairs(self.tables) do
    shapes[i] = query.shape(each)
    each.cut = shapes[i].keep_limit
  end
  local threads = format and Reader.settle_state(format, self.kinds) == "run" and 1 or values.threads
  self.job:configure {
    orders = orders,
    shapes = shapes,
    threads = math.min(threads and threads > 0 and threads or native.cpus(), MOST_THREADS),
    memory = values.memory and math.max(values.memory, 1),
    year = values.year,
    outlet = streamed and request.outlet,
    unwritten_prefix = streamed and stream.separator,
  }
  if streamed then
    self.streaming = true
    request.outlet:write(stream.head(names_of(streamed.keys), { report = self.report.name, table = streamed.name }))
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
  self.history:load(self.job, wanted, (inputs.paths(self.listing)))
end

---@param request Request
---@return integer count
function Analysis:add_inputs(request)
  local listing, first_rank = self.listing, self.history and self.history.ranks or 0
  self.ranks = first_rank
  for _, part in ipairs(listing.parts) do
    self.job:add(part.paths, part.named, part.text, self.ranks, part.count)
    self.ranks = self.ranks + part.count
    if part.text then
      self.job:push(self.ranks - first_rank, part.text)
    end
  end
  self.shard = settings.values.shard and require("engine.stores.sharding").assign(self.job, listing)
  return request.add_inputs and request.add_inputs(self.job) or listing.count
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
    report = self.history:adopt(report, listing.count > 0 or request.history ~= nil)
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
  if listing.count > 1 and not self.shard then
    table.insert(self.tables, require("engine.repeats").table(self))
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
  if listing.count + #listing.stores == 0 and not listing.complete then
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
  if listing.count > MANY_PATHS and not (self.history or request.listing or request.growing) then
    listing.parts = {} -- the job has them, and a heap that outgrows the cache slows every rule
    collectgarbage()
  end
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

Analysis.results, Analysis.document = building.results, building.document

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
