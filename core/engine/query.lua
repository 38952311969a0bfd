-- A report's tables: what the workers must gather for each, and how its rows are read afterwards.
local Graph = require "engine.graph"
local compile = require "engine.compile"
local errors = require "script.errors"
local expression = require "engine.expression"
local settings = require "script.settings"
local sorted_keys = require "script.sorted_keys"

local query = {}

local squeezed = expression.squeezed

---@class Part an expression of a table
---@field expression Expression
---@field name? string
---@field place string|false

---@class Query one table, as plain data
---@field name string
---@field from table<string, boolean>
---@field filters Part[]
---@field since? number
---@field before? number
---@field keys Part[] for a table that keeps records, their columns
---@field accumulators { kind: string, expression?: Expression, place: string|false, numeric?: boolean }[]
---@field shown Part[]
---@field sort? Part
---@field having? Part
---@field ascending? boolean
---@field limit? integer
---@field most? integer with more rows than this, it is given up
---@field keeps? boolean
---@field whole? boolean it keeps every field
---@field spread? boolean its keys are the names that open records give their fields
---@field streams? boolean its records go straight to the output
---@field fleeting? boolean a store or a state file leaves it out
---@field cut? integer how many kept records the job holds
---@field shown_limit? integer where the limit was lifted for a store
---@field optional table<string, boolean>

local SPEC_KEYS = {
  from = "string|table",
  where = "string|table",
  by = "string|table",
  show = "string|table",
  keep = "boolean|string|table",
  having = "string",
  sort = "string|boolean",
  limit = "number",
  most = "number",
  optional = "string",
  unfiltered = "boolean",
  stream = "boolean",
}

local READ_MEAN = 1

---In order for messages, and by name with how each is read.
query.AGGREGATES = {
  "count",
  "sum",
  "min",
  "max",
  "mean",
  "stddev",
  "first",
  "last",
  "distinct",
  "ranges",
  "p50",
  "p95",
  "p99",
  count = { kind = "count", unitless = true },
  sum = { kind = "sum", numeric = true },
  mean = { kind = "sum", numeric = true, variant = READ_MEAN },
  stddev = { kind = "squares", numeric = true },
  min = { kind = "min" },
  max = { kind = "max" },
  first = { kind = "first" },
  last = { kind = "last" },
  distinct = { kind = "distinct", unitless = true },
  ranges = { kind = "ranges", unitless = true },
}

---p99 is the 99th percentile, and both p99.9 and p999 the 99.9th.
---@param part Expression
---@return table?
local function aggregate_of(part)
  local digits = part.is == "call" and tostring(part.name):match("^p(%d[%d.]*)$")
  local percent = digits and tonumber((digits:gsub("^(99)(%d+)$", "%1.%2")))
  if percent and percent <= 100 then
    return { kind = "quantiles", numeric = true, variant = math.floor(percent * 10000 + 0.5) }
  end
  return (part.is == "call" or part.name == "count") and query.AGGREGATES[part.name] or nil
end

---The one expression that an aggregate gathers, which `count` may lack.
---@param kind string
---@param call Expression
---@param place string|false
---@return Expression?
local function argument_of(kind, call, place)
  local arguments = call.arguments or {}
  local first, last = arguments[1], arguments[2]
  if kind == "ranges" and (not first or arguments[3]) then
    errors.mistake(place, "`ranges` takes a whole number or two ends, as in ranges(id) or ranges(first, last)")
  elseif kind == "ranges" then
    local text = last and first.text .. ", " .. last.text or first.text
    return { is = "call", name = "(range)", arguments = arguments, text = text }
  elseif last or not first and kind ~= "count" then
    errors.mistake(place, "`%s` takes one field or expression, as in %s(bytes)", call.name, call.name)
  end
  return first
end

---The accumulator that an aggregate reads, added if it is new.
---@param self Query
---@param call Expression
---@param place string|false
---@return integer
local function accumulator_for(self, call, place)
  local aggregate = assert(aggregate_of(call))
  local argument = argument_of(aggregate.kind, call, place)
  for i, known in ipairs(self.accumulators) do
    if known.kind == aggregate.kind and (known.expression or {}).text == (argument or {}).text then
      return i
    end
  end
  table.insert(
    self.accumulators,
    { kind = aggregate.kind, numeric = aggregate.numeric, expression = argument, place = place }
  )
  return #self.accumulators
end

---@param parts Part[]
---@param text string
---@return integer?
local function index_of(parts, text)
  for i, part in ipairs(parts) do
    if squeezed(part.name) == squeezed(text) or squeezed(part.expression.text) == squeezed(text) then
      return i
    end
  end
  return nil
end

---@param self Query
---@return string[]
local function column_names(self)
  local names = {}
  for _, parts in ipairs { self.keys, self.shown } do
    for _, part in ipairs(parts) do
      names[#names + 1] = part.name
    end
  end
  return names
end

---@class RowContext
---@field graph Graph
---@field unit fun(role: string, i: integer): string?
---@field functions table<string, function>
---@field named table<string, Term> the columns so far

---Compiles an expression over a finished row: its keys, aggregates and the columns named before it.
---@param self Query
---@param reading RowContext
---@param part Part
---@return Term
local function compile_on_row(self, reading, part)
  local graph = reading.graph
  local function resolve(parsed)
    local key, aggregate = index_of(self.keys, parsed.text), aggregate_of(parsed)
    local term, unit
    if key then
      term, unit = graph:add("key", {}, "any", { number = key - 1 }), reading.unit("key", key)
    elseif reading.named[squeezed(parsed.text)] then
      return reading.named[squeezed(parsed.text)]
    elseif aggregate and not self.keeps then
      local i, variant = accumulator_for(self, parsed, part.place), aggregate.variant or 0
      term = graph:add("aggregate", {}, "any", { number = i - 1, constant = variant }, tostring(variant))
      unit = not aggregate.unitless and reading.unit("argument", i) or nil
      unit = unit == "time" and aggregate.kind == "squares" and "seconds" or unit
    elseif parsed.is == "name" and part.name then
      errors.mistake(
        part.place,
        "`%s` differs from record to record: group by it, or show sum(%s), max(%s), last(%s) or the like",
        parsed.name,
        parsed.text,
        parsed.text,
        parsed.text
      )
    elseif parsed.is == "name" then
      errors.mistake(
        part.place,
        "there is no column `%s`%s",
        parsed.name,
        errors.suggest(parsed.name, column_names(self))
      )
    end
    return term and { id = term.id, class = term.class, unit = unit }
  end
  return compile(
    { graph = graph, place = part.place, functions = reading.functions, resolve = resolve },
    part.expression
  )
end

---The description that job:rows takes, and the columns.
---@param self Query
---@param functions table<string, function>
---@param unit fun(role: string, i: integer): string?
---@return table selection
---@return Column[] columns
local function select_rows(self, functions, unit)
  local reading = { graph = Graph.new(), unit = unit, functions = functions, named = {} }
  local selection, columns = { columns = {}, names = {}, limit = self.limit, ascending = self.ascending }, {}
  local function add_column(part, term, key)
    table.insert(selection.columns, term.id)
    table.insert(selection.names, part.name)
    local ranked = self.sort and squeezed(self.sort.expression.text) == squeezed(part.name) or nil
    table.insert(columns, { name = part.name, unit = term.unit, key = key, ranked = ranked })
    reading.named[squeezed(part.name)] = term
  end
  for i, part in ipairs(self.keys) do
    local term = reading.graph:add("key", {}, "any", { number = i - 1 })
    term.unit = unit("key", i)
    add_column(part, term, not self.keeps or nil)
  end
  for _, part in ipairs(self.shown) do
    add_column(part, compile_on_row(self, reading, part))
  end
  selection.sort = self.sort and compile_on_row(self, reading, self.sort).id
  selection.filter = self.having and compile_on_row(self, reading, self.having).id
  selection.nodes = reading.graph:finish()
  return selection, columns
end

query.select_rows = select_rows

---The columns that a whole record of a kind has.
---@param kind? Kind
---@return Part[]
function query.whole_record(kind)
  local columns = {}
  for i, name in ipairs(kind and kind.open and { "_all" } or kind and kind.names or {}) do
    columns[i] = { name = name, expression = expression.name(name), place = false }
  end
  return columns
end

---@alias Rules { report: Rule, format?: Rule }

---Where a text was written: on the command line if an option has that very value, and otherwise in a rule.
---@param text any
---@param rules Rules
---@return string|false
local function place_of(text, rules)
  for _, value in pairs(settings.values) do
    if value == text then
      return false
    end
  end
  return errors.text_place(text, rules.report, rules.format)
end

---@param text? string|string[]
---@param rules Rules
---@param known? table<string, any>
---@return Part[]
local function parse_parts(text, rules, known)
  return text and #text > 0 and expression.parse_list(text, place_of(text, rules), known) or {}
end

---@param self Query
---@param spec table
---@param rules Rules
local function add_filters(self, spec, rules)
  local values = spec.unfiltered and {} or settings.values
  for _, source in ipairs { { spec.where, place_of(spec.where, rules) }, { values.where, false } } do
    for _, text in ipairs(type(source[1]) == "string" and { source[1] } or source[1] or {}) do
      table.insert(self.filters, { expression = expression.parse(text, source[2]), place = source[2] })
    end
  end
  self.since, self.before = values.since, values["until"]
end

---Splits `COLUMN asc` or `COLUMN desc`.
---@param text string
---@return string column
---@return boolean ascending
function query.sort_order(text)
  local column, direction = text:match("^(.*%S)%s+(%a+)%s*$")
  direction = direction and direction:lower()
  return (direction == "asc" or direction == "desc") and column or text, direction == "asc"
end

---@param self Query
---@param spec table
---@param rules Rules
local function add_sort(self, spec, rules)
  local text
  if type(spec.sort) == "string" then
    text, self.ascending = query.sort_order(spec.sort)
  elseif spec.sort == nil and self.shown[1] then
    text = self.shown[1].name
  end
  if text then
    local place = place_of(spec.sort, rules)
    local named = index_of(self.keys, text) or index_of(self.shown, text)
    self.sort = { expression = named and expression.name(text) or expression.parse(text, place), place = place }
  end
end

---@param name string
---@param spec table what the report wrote
---@param report Rule
---@param request { kinds: string[], kind?: Kind, format?: Rule, functions: table } `kind` is the lead's first
---@return Query
function query.new(name, spec, report, request)
  errors.check_keys(("the table `%s`"):format(name), spec, SPEC_KEYS, report.place)
  local rules = { report = report, format = request.format }
  local known = request.kind and request.kind.has
  local self = { name = name, from = {}, filters = {}, accumulators = {}, optional = {}, most = spec.most }
  self.limit = spec.limit and spec.limit > 0 and spec.limit or nil
  for _, kind in ipairs(request.kinds) do
    self.from[kind] = true
  end
  for field in (spec.optional or ""):gmatch("[^,%s]+") do
    self.optional[field] = true
  end
  self.keeps, self.whole = spec.keep and true or nil, spec.keep == true or nil
  self.keys = self.whole and query.whole_record(request.kind) or parse_parts(spec.keep or spec.by, rules, known)
  self.shown = parse_parts(not self.keeps and (spec.show or "count") or nil, rules)
  self.having = spec.having and { expression = expression.parse(spec.having, report.place), place = report.place }
  local taken = {}
  for _, column in ipairs(column_names(self)) do
    taken[column] = not taken[column]
      or errors.mistake(false, "two columns are named `%s`; rename one with `as NAME`", column)
  end
  add_filters(self, spec, rules)
  add_sort(self, spec, rules)
  if self.shown[1] or self.sort or self.having then
    select_rows(self, request.functions, function() end) -- finds their mistakes, and the accumulators
  end
  return self
end

---What job:configure needs to know of the table.
---@param self Query
---@return table
function query.shape(self)
  local shape = { key_count = #self.keys, keeps = self.keeps, accumulators = {}, keep_ascending = self.ascending }
  for i, accumulator in ipairs(self.accumulators) do
    shape.accumulators[i] = accumulator.kind
  end
  shape.keep_sort = self.keeps and self.sort and index_of(self.keys, self.sort.expression.text) or nil
  shape.keep_limit = (shape.keep_sort or not self.sort) and not self.having and self.limit or nil
  return shape
end

---Records that name their own fields are kept as one map each, which here becomes the row.
---@param rows table
---@param metatable table
local function spread_open_records(rows, metatable)
  local names = {}
  for i, row in ipairs(rows) do
    local map = type(row._all) == "table" and getmetatable(row._all) == nil
    rows[i] = setmetatable(map and row._all or { value = row._all }, metatable)
    for name in pairs(rows[i]) do
      names[name] = true
    end
  end
  metatable.columns = {}
  for i, name in ipairs(sorted_keys(names)) do
    metatable.columns[i] = { name = name }
  end
end

---The finished rows, with `columns`, and `omitted` for how many a limit left out.
---@param self Query
---@param job Job
---@param index integer
---@param functions table<string, function>
---@param units table<string, string>
---@return table[]
function query.rows(self, job, index, functions, units)
  local selection, columns = select_rows(self, functions, function(role, i)
    return units[index .. " " .. role .. " " .. i]
  end)
  selection.metatable = { columns = columns }
  local rows, total = job:rows(index, selection)
  if self.most and total > self.most then
    return { columns = columns, omitted = 0, overflowed = true }
  elseif self.whole and selection.names[1] == "_all" then
    spread_open_records(rows, selection.metatable)
  end
  rows.columns, rows.omitted = selection.metatable.columns, total - #rows
  return rows
end

return query
