-- What each name means in a record of one line, block or emitted kind. Nodes are made only for the names asked for.
local Graph = require "engine.graph"
local compile = require "engine.compile"
local errors = require "script.errors"
local expression = require "engine.expression"
local layouts = require "engine.layout"
local patterns = require "script.patterns"
local sorted_keys = require "script.sorted_keys"
local types = require "script.types"

---@class Scope
---@field private whole? Term the split of `_all`
---@field graph Graph
---@field layout Layout
---@field kind Kind
---@field line? Line absent for an emitted record
---@field functions table<string, function>
---@field match? Term whether the line's pattern matched
---@field private terms table<string, Term>
---@field private for_every_line? boolean the definition being compiled is the format's
---@field private busy table<string, boolean> fields whose definitions are being compiled
local Scope = {}
Scope.__index = Scope

local OF_FRAME = { _head = "text", _text = "text", _rest = "text", _closed = "bool", _file = "text", _line = "number" }
---@type table<string, Expression> a format's lines often share their fields' definitions
local parsed_fields = setmetatable({}, { __mode = "v" })
local NO_KIND = { types = {}, fields = {}, names = {}, has = {} }

---@param graph Graph
---@param layout Layout
---@param functions table<string, function>
---@param kind? Kind
---@param line? Line
---@return Scope
function Scope.new(graph, layout, functions, kind, line)
  local scope = { graph = graph, layout = layout, functions = functions, kind = kind or NO_KIND, line = line }
  scope.terms, scope.busy = {}, {}
  setmetatable(scope, Scope)
  scope.match = line and graph:split("split", line.pattern:prepare(), scope:subject())
  return scope
end

---What the line's pattern is tried on: JSON and pairs take a whole block, the others its first line.
---@return Term
function Scope:subject()
  return self.graph:add(self.line.pattern.open and "text" or "head", {}, "text")
end

---@param pattern Pattern
---@param name string
---@return integer?
local function slot_of(pattern, name)
  local slot = pattern:prepare().slots[name]
  if not slot and pattern.style and pattern.style.any_case then
    for _, other in ipairs(pattern.names) do
      slot = slot or other:lower() == name:lower() and pattern.slots[other] or nil
    end
  end
  return slot
end

---A field of a split, from the first of its patterns that matches.
---@param split Split
---@param name string
---@param open boolean whether to ask the patterns that can give any name
---@return Term? text
---@return FieldType?
function Scope:from_split(split, name, open)
  local last, field_type = 0, nil
  for i, pattern in ipairs(split.patterns) do
    last = (open and pattern.open or slot_of(pattern, name)) and i or last
    field_type = field_type or pattern.types and pattern.types[name]
  end
  if last == 0 or self.busy[split] then
    return nil
  end
  local graph, choices = self.graph, {}
  self.busy[split] = true
  local subject = self:require(split.field, self.line.place)
  self.busy[split] = nil
  for i = 1, last do
    local pattern = split.patterns[i]
    local matched = graph:split(split.lines and "find" or "split", pattern, subject, split.lines == "last")
    local slot = pattern.open and name or slot_of(pattern, name)
    table.insert(choices, i < last and matched or nil)
    table.insert(choices, slot and graph:field(matched, slot) or graph:constant(nil))
  end
  return last == 1 and choices[1] or graph:add("choose", choices, choices[#choices].class), field_type
end

---A field as the input gives it.
---@param name string
---@param open boolean
---@return Term? text
---@return FieldType?
function Scope:captured(name, open)
  local line, graph = self.line, self.graph
  if not line then
    return self.kind.has[name] and graph:add("member", {}, "any", { held = name }, name) or nil
  end
  local slot = open and line.pattern.open and name or slot_of(line.pattern, name)
  if slot then
    return graph:field(self.match, slot, true), line.pattern.types[name]
  end
  for _, split in ipairs(line.splits) do
    local term, field_type = self:from_split(split, name, open)
    if term then
      return term, field_type
    end
  end
  return nil
end

---@param name string
---@return FieldType?
function Scope:declared_type(name)
  local line = self.line
  local spec = line and line.types[name] or self.layout.types[name] or self.kind.types[name]
  return spec and types.parse(spec, line and line.place or self.kind.place) or nil
end

---@param name string
---@param open boolean
---@param final boolean false inside a definition of the same name, which is what a declared type then applies to
---@return Term?
function Scope:typed_capture(name, open, final)
  local term, field_type = self:captured(name, open)
  if not term then
    return nil
  end
  local line = self.line
  if final and (not field_type or line and line.types[name]) then
    field_type = self:declared_type(name)
  end
  -- A number that a line has converted is in base units, and must not be scaled again when it is emitted.
  if not line and field_type and field_type.scales and self.layout.types[name] and self:is_on_another_line(name) then
    field_type = setmetatable({ passes_numbers = true }, { __index = field_type })
  end
  if line and line.null and not (field_type and field_type.nulls) then
    local nulls = type(line.null) == "string" and { line.null } or line.null
    local plain = field_type or types.parse("text")
    field_type = setmetatable({ nulls = nulls }, { __index = plain })
  end
  if line and line.number and not field_type then
    term.number_form = function()
      return self:compile(expression.parse(line.number, line.place), line.place, function(other)
        return other == "_value" and { id = term.id, class = term.class } or self:require(other, line.place)
      end)
    end
  end
  return field_type and self.graph:convert(term, field_type, name) or term
end

---Compiles what a rule wrote for a field: an expression, a function or a pure function.
---@param definition any
---@param place string
---@param op? "act" for a function whose result is not wanted
---@return Term
function Scope:define(definition, place, op)
  if type(definition) == "string" then
    local parsed = parsed_fields[definition] or expression.parse(definition, place)
    parsed_fields[definition] = parsed
    return self:compile(parsed, place)
  end
  local pure = type(definition) == "table" and definition.is == "pure"
  local compute = pure and definition.compute or definition
  if type(compute) ~= "function" then
    errors.mistake(place, "a field is an expression in a string, or a function, not a %s", type(compute))
  end
  local names, written = Graph.parameters(compute)
  local arguments = {}
  for i, name in ipairs(names) do
    if name == "self" and (pure or not self.layout.format.state) then
      errors.mistake(written, '`self` needs `state = "file"` or `state = "run"` in the format, and is never pure')
    end
    arguments[i] = name ~= "self" and (name:find("._$") and self:find(name:sub(1, -2)) or self:require(name, written))
  end
  return self.graph:call(op or pure and "recall" or "call", compute, arguments)
end

---Copies the line's fields to the table in the state that `into` names.
---@return Term
function Scope:keep()
  local line = assert(self.line)
  local names, open = layouts.captures(line)
  if not self.layout.format.state then
    errors.mistake(line.place, '`into` needs `state = "file"` or `state = "run"` in the format')
  elseif open then
    errors.mistake(line.place, "`into` needs patterns that name their fields, as templates and regexes do")
  end
  local defined, keys, terms = sorted_keys(line.fields), { line.into }, {}
  for _, name in ipairs(table.move(defined, 1, #defined, #names + 1, names)) do
    if not name:find("^_") then
      keys[#keys + 1], terms[#terms + 1] = name, self:require(name, line.place)
    end
  end
  return self.graph:add("keep", terms, "any", { held = keys, label = line.place }, tostring(keys))
end

---What the line does besides yielding a record: its `into`, and then its function.
---@return Term?
function Scope:action()
  local line = assert(self.line)
  local keep, act = line.into and self:keep(), line.action and self:define(line.action, line.place, "act")
  return keep and act and self.graph:add("coalesce", { keep, act }, "any") or keep or act
end

---@param name string
---@return Term?
function Scope:derived(name)
  local line, kind = self.line, self.kind
  local own = line and (line.fields[name] or self.layout.fields[name])
  local given = not own and kind.fields[name] and self:typed_capture(name, false, true)
  local definition = own or (not line or not given) and kind.fields[name]
  if not definition then
    return nil
  end
  local outer = self.for_every_line
  self.busy[name], self.for_every_line = true, definition == self.layout.fields[name]
  local term = self:define(definition, (own and line or kind).place)
  self.busy[name], self.for_every_line = nil, outer
  local field_type = self:declared_type(name)
  term = field_type and self.graph:convert(term, field_type, name) or term
  if given then
    local either = self.graph:add("coalesce", { given, term }, term.class)
    either.unit = term.unit
    return either
  end
  return term
end

---The record's time: what the rule says it is, or the field `time`, or the first field of that type.
---@return Term
function Scope:time()
  local definition = self.kind.time or self.layout.time
  local term = definition and self:define(definition, self.layout.format.place)
  term = term or self.kind.has.time and self:find("time")
  for _, name in ipairs(term and {} or self.kind.names) do
    local field_type = self:declared_type(name) or self.line and self.line.pattern.types[name]
    term = term or field_type and field_type.name == "time" and self:find(name)
  end
  return self.graph:convert(term or self.graph:constant(nil), types.parse("time"), "time")
end

---A field of an open record as `_all` has it, with no type applied.
---@param name string
---@return Term
function Scope:as_written(name)
  local graph = self.graph
  self.whole = self.whole or graph:split("split", patterns.json_fields(), self:find("_all") or graph:constant(nil))
  return graph:field(self.whole, name)
end

---@param name string
---@return Term?
function Scope:builtin(name)
  local graph, line = self.graph, self.line
  if name == "_kind" then
    return graph:constant(self.kind.name)
  elseif name == "_part" then
    return graph:add("part", {}, "text")
  elseif name == "_time" then
    return self:time()
  elseif name == "_all" and line and line.pattern.open then
    local json = line.pattern.form == "json"
    return json and graph:add("as_json", { self:subject() }, "any")
      or graph:split("entries", line.pattern, self:subject())
  elseif name == "_names" and line and line.pattern.open then
    return graph:split("names", line.pattern, self:subject())
  elseif not OF_FRAME[name] or not line and name ~= "_file" and name ~= "_line" then
    return nil
  end
  local term = graph:add(name:sub(2), {}, OF_FRAME[name])
  if not line then
    term = graph:add("coalesce", { graph:add("member", {}, "any", { held = name }, name), term }, "any")
  end
  term.unit = name == "_line" and "id" or nil
  return term
end

local JSON = patterns.json_fields()

---`a.b`, where `a` holds a map or a list.
---@param name string
---@return Term?
function Scope:nested(name)
  local parent, path = name:match("^([^.]+)%.(.+)$")
  local term = parent and self:find(parent)
  return term and self.graph:field(self.graph:split("split", JSON, term), path) or nil
end

---@param name string
---@return Term?
function Scope:find(name)
  if self.busy[name] then
    return self:typed_capture(name, false, false) or self:typed_capture(name, true, false)
  end
  self.terms[name] = self.terms[name]
    or self:derived(name)
    or self:typed_capture(name, false, true)
    or self:builtin(name)
    or self:typed_capture(name, true, true)
    or self:nested(name)
    or self.kind.has[name] and self.graph:convert(
      self.graph:constant(nil),
      self:declared_type(name) or types.parse("any"),
      name
    )
    or nil
  return self.terms[name]
end

---@param name string
---@return boolean
function Scope:is_on_another_line(name)
  for _, line in ipairs(self.layout.lines) do
    for _, captured in ipairs(line ~= self.line and layouts.captures(line) or {}) do
      if captured == name then
        return true
      end
    end
  end
  return false
end

---As `find`, for a name that a rule wrote, so an unknown one is its mistake.
---@param name string
---@param place string|false
---@return Term
function Scope:require(name, place)
  -- What a format defines for every line may use what only some capture.
  local term = self:find(name) or self.for_every_line and self:is_on_another_line(name) and self.graph:constant(nil)
  if not term and self.busy[name] then
    errors.mistake(place, "`%s` is worked out from itself", name)
  elseif not term then
    local known = self.line and layouts.captures(self.line) or { table.unpack(self.kind.names) }
    for _, defined in ipairs { self.line and self.line.fields or {}, self.layout.fields } do
      local names = sorted_keys(defined)
      table.move(names, 1, #names, #known + 1, known)
    end
    errors.mistake(place, "there is no field `%s` here%s", name, errors.suggest(name, known))
  end
  return term --[[@as Term]]
end

---@param parsed Expression
---@param place string|false
---@param resolve? fun(name: string): Term
---@return Term
function Scope:compile(parsed, place, resolve)
  return compile({
    graph = self.graph,
    place = place,
    functions = self.functions,
    resolve = function(part)
      return part.is == "name" and (resolve and resolve(part.name) or self:require(part.name, place)) or nil
    end,
  }, parsed)
end

---Compiles every field, and checks that each type is for one, so that a rule's mistakes show on its first run.
function Scope:check()
  local line, place = self.line, (self.line or self.kind).place
  for _, defined in ipairs { line and line.fields or {}, line and line.types or {}, self.kind.has } do
    for _, name in ipairs(sorted_keys(defined)) do
      self:require(name, place)
    end
  end
  if not line then
    return
  end
  for _, split in ipairs(line.splits) do
    self:require(split.field, place)
  end
  if line.when then
    self:define(line.when, place)
  end
  self:action()
end

return Scope
