-- Lays out what a worker does with one format for one query: which patterns, which fields, which tables.
local Graph = require "engine.graph"
local Scope = require "engine.scope"
local native = require "native"
local settings = require "script.settings"
local sorted_keys = require "script.sorted_keys"

---@class Plan
---@field native NativePlan
---@field layout Layout
---@field routes table<string, integer> of the kinds that may be emitted
---@field units table<string, string> by "table key index" or "table argument index"
---@field asked table<string, { [integer]: { graph: Graph, term: Term }, place: string|false }> by field
---@field left_out table<string, boolean> fields that the query's columns have no place for
---@field sample string
---@field private tables Query[]
---@field private stream? table the `stream` of the output that records go to
local Plan = {}
Plan.__index = Plan

local SHORTEST_LITERAL, BUSY_SHARE, FEW_PATTERNS = 3, 0.5, 3

---@param scope Scope
---@param query Query
---@param part Part
---@return Term
function Plan:compile(scope, query, part)
  return scope:compile(part.expression, part.place, function(name)
    local visible = not scope.kind.listed or scope.kind.has[name:match("^[^.]*")] or name:find("^_")
    local term = visible and scope:find(name)
    if not query.optional[name] then
      -- A field that the kind lists is known, even if it would come from a key that no line has.
      local evidence = term and scope.kind.listed and scope.kind.has[name] and scope.graph:constant(nil) or term
      self.asked[name] = self.asked[name] or { place = part.place }
      table.insert(self.asked[name], evidence and { graph = scope.graph, term = evidence } or nil)
    end
    return term or scope.graph:constant(nil)
  end)
end

---@param scope Scope
---@param query Query
---@return Term?
function Plan:filter(scope, query)
  local graph, filter = scope.graph, nil
  local function require_also(term)
    filter = filter and graph:add("choose", { filter, term }, "any") or term
  end
  for _, part in ipairs(query.filters) do
    require_also(self:compile(scope, query, part))
  end
  for _, bound in ipairs { { query.since, ">=" }, { query.before, "<" } } do
    if bound[1] then
      local time = graph:add("dated", { scope:time() }, "number")
      require_also(
        graph:add("compare", { time, graph:constant(bound[1]) }, "bool", { number = Graph.OUTCOMES[bound[2]] })
      )
    end
  end
  return filter
end

---The columns of whole records. An output that names each value lets every format have its own.
---@param scope Scope
---@param query Query
---@return Part[]
function Plan:record_columns(scope, query)
  local own = require("engine.query").whole_record(scope.kind)
  if query.streams and self.stream.named then
    return own
  end
  local known = {}
  for _, column in ipairs(query.keys) do
    known[column.name] = true
  end
  for _, column in ipairs(own) do
    self.left_out[column.name] = not known[column.name] or nil
  end
  return query.keys
end

---@param scope Scope
---@param query Query
---@param accumulator table
---@return Term
function Plan:argument(scope, query, accumulator)
  if not accumulator.expression then
    return scope.graph:constant(true)
  end
  local term = self:compile(scope, query, accumulator)
  if accumulator.numeric then
    return scope.graph:number(term, accumulator.expression.text)
  elseif
    (accumulator.kind == "min" or accumulator.kind == "max")
    and term.class ~= "number"
    and term.type ~= "text"
  then
    local label = ("`%s` has both numbers and text, so min and max pass over the text"):format(
      accumulator.expression.text
    )
    return scope.graph:add("number_if_any", { Graph.number_form(term) }, "any", { label = label })
  end
  return term
end

---@param scope Scope
---@param index integer
---@param query Query
---@return table
function Plan:sink(scope, index, query)
  local filter = self:filter(scope, query)
  local sink, names = { table = index, filter = filter and filter.id, keys = {}, arguments = {} }, {}
  sink.most_rows = query.most
  for i, part in ipairs(query.whole and not query.spread and self:record_columns(scope, query) or query.keys) do
    local term = query.spread and scope:as_written(part.name)
      or query.whole and (scope:find(part.name) or scope.graph:constant(nil))
      or self:compile(scope, query, part)
    sink.keys[i], names[i] = term.id, part.name
    self.units[index .. " key " .. i] = self.units[index .. " key " .. i] or term.unit
  end
  for i, accumulator in ipairs(query.accumulators) do
    local term = self:argument(scope, query, accumulator)
    sink.arguments[i] = term.id
    self.units[index .. " argument " .. i] = self.units[index .. " argument " .. i] or term.unit
    if accumulator.kind == "first" or accumulator.kind == "last" then
      sink.time = scope:time().id
    end
  end
  if query.streams then
    sink.table, sink.style, sink.pieces = 0, self.stream.style, self.stream.pieces(names)
  end
  return sink
end

---@param scope Scope
---@return table[]
function Plan:sinks(scope)
  local sinks = {}
  for index, query in ipairs(self.tables) do
    sinks[#sinks + 1] = query.from[scope.kind.name] and self:sink(scope, index, query) or nil
  end
  return sinks
end

local function warn_unclosed()
  native.note("warning", "the block has no end, so some of its fields may be missing")
end

---@param scope Scope
---@return table
function Plan:rule(scope)
  local line, graph = assert(scope.line), scope.graph
  local action = scope:action()
  if line.starts and line.ends and not line.action and not line.when then
    local unclosed = graph:add("not", { scope:find("_closed") }, "bool")
    local warning = graph:add("choose", { unclosed, graph:call("act", warn_unclosed, {}) }, "any")
    action = action and graph:add("coalesce", { action, warning }, "any") or warning
  end
  return {
    match = scope.match.id,
    condition = line.when and scope:define(line.when, line.place).id,
    action = action and action.id,
    yields = line.kind ~= nil,
    latest = line.latest,
    literal_suffices = line.latest and line.pattern.form == "regex" and require("script.literals").suffice(
      line.pattern.source
    ),
    sinks = line.kind and self:sinks(scope),
  }
end

---@param text string
---@param part string
---@return integer
local function occurrences(text, part)
  local count, at = 0, text:find(part, 1, true)
  while at do
    count, at = count + 1, text:find(part, at + #part, true)
  end
  return count
end

---Gives each pattern its rarest literal, unless there are too few for that to pay.
---@param description table
---@param sample string
function Plan:choose_literals(description, sample)
  local literals, rules, unfiltered, hits = {}, {}, {}, 0
  for i, line in ipairs(self.layout.lines) do
    local best, fewest = nil, math.huge
    for _, literal in ipairs(line.pattern.literals) do
      local count = #literal >= SHORTEST_LITERAL and occurrences(sample, literal) - #literal / 100 or math.huge
      if count < fewest then
        best, fewest = literal, count
      end
    end
    table.insert(best and rules or unfiltered, i)
    literals[#literals + 1], hits = best, hits + fewest
  end
  if #literals > FEW_PATTERNS or hits < BUSY_SHARE * occurrences(sample, "\n") then
    description.literals, description.literal_rules, description.sample = literals, rules, sample
    description.unfiltered_rules = unfiltered
  end
end

---@param description table
---@param sample string
function Plan:choose_framing(description, sample)
  local layout = self.layout
  for _, edge in ipairs { "starts", "ends" } do
    description[edge] = {}
    for i, pattern in ipairs(layout[edge]) do
      description[edge][i] = pattern:splitter()
    end
  end
  for _, line in ipairs(layout.lines) do
    description.rows = description.rows
      or line.pattern.form == "delimited" and line.pattern.style.quote and line.pattern.style
      or nil
  end
  if
    #layout.starts + #layout.ends == 0
    and not layout.every_line
    and not description.rows
    and not settings.values.no_prefilter
  then
    self:choose_literals(description, sample)
  end
end

---Raises any mistake in the layout's fields and functions, whether or not this run reads them.
---@param layout Layout
---@param functions table<string, function>
function Plan.check(layout, functions)
  local graph = Graph.new()
  for _, line in ipairs(layout.lines) do
    Scope.new(graph, layout, functions, layout.kinds[line.kind], line):check()
  end
  for _, kind in pairs(layout.kinds) do
    if kind.listed then
      Scope.new(graph, layout, functions, kind):check()
    end
  end
end

---@param layout Layout
---@param request { tables: Query[], functions: table<string, function>, stream?: table }
---@param sample string some of the input, which only guides speed
---@return Plan
function Plan.new(layout, request, sample)
  local plan = { layout = layout, tables = request.tables, stream = request.stream, sample = sample }
  plan.routes, plan.units, plan.asked, plan.left_out = {}, {}, {}, {}
  setmetatable(plan, Plan)
  local frames, emitted = Graph.new(), Graph.new()
  local description = { rules = {}, emits = {}, every_line = layout.every_line }
  description.unmatched = ("the line does not fit the format `%s`"):format(layout.format.name)
  local acts = layout.format.read or layout.format.finish
  for i, line in ipairs(layout.lines) do
    description.rules[i] = plan:rule(Scope.new(frames, layout, request.functions, layout.kinds[line.kind], line))
    acts = acts or line.action
  end
  for _, name in ipairs(acts and sorted_keys(layout.kinds) or {}) do
    if layout.kinds[name].listed then
      table.insert(
        description.emits,
        { sinks = plan:sinks(Scope.new(emitted, layout, request.functions, layout.kinds[name])) }
      )
      plan.routes[name] = #description.emits
    end
  end
  plan:choose_framing(description, sample)
  description.frames, description.emitted = frames:finish(), emitted:finish()
  description.time_layout = frames.time_layout or emitted.time_layout
  description.in_order, description.plain_text = layout.format.in_order, layout.format.plain_text
  plan.native = native.plan(description)
  return plan
end

---Whether the input had a field that the query names; nil if this plan was not asked for it.
---@param name string
---@return boolean?
function Plan:found(name)
  for _, use in ipairs(self.asked[name] or {}) do
    if use.graph:seen(use.term) then
      return true
    end
  end
  return self.asked[name] and false
end

return Plan
