-- The operators and functions of expressions: the nodes that each makes, and the unit of its result.
local Graph = require "engine.graph"
local errors = require "script.errors"
local patterns = require "script.patterns"
local types = require "script.types"

---@alias Builtin fun(context: Context, terms: Term[], call: Expression): Term

---Each has the least and most arguments, and how to build it.
---@type table<string, { [1]: integer, [2]: integer, [3]: Builtin }>
local BUILTINS = {}
local MANY = 100
local TYPE_OF_UNIT = { bytes = "size", seconds = "duration", time = "time" }

---@param term Term
---@param unit? string
---@return Term
local function with_unit(term, unit)
  return { id = term.id, class = term.class, unit = unit }
end

---The call as another builtin should see it, for its messages.
---@param call Expression
---@param ... Expression
---@return Expression
local function with_arguments(call, ...)
  return { is = "call", text = call.text, arguments = { ... } }
end

---Lets text stand for a quantity beside one: `took > "90s"`, `time >= "2026-03-01"`.
---@param context Context
---@param terms Term[]
local function align_constants(context, terms)
  for i = 1, 2 do
    local text, other = terms[i].class == "text" and terms[i].constant, TYPE_OF_UNIT[terms[3 - i].unit]
    if text and other then
      local value, converted = types.convert(other, text[1])
      if not converted then
        errors.mistake(context.place, '"%s" is not a %s', text[1], other)
      end
      terms[i] = with_unit(context.graph:constant(value), terms[3 - i].unit)
    end
  end
end

---@param operator string
---@param a? string
---@param b? string
---@return string?
local function unit_of(operator, a, b)
  if operator == "-" and a == "time" and b == "time" then
    return "seconds"
  elseif operator == "+" or operator == "-" or operator == "%" then
    return (a == "time" or b == "time") and operator ~= "%" and "time" or a or b
  end
  return nil
end

local OPERATOR_BYTES = { ["+"] = "+", ["-"] = "-", ["*"] = "*", ["/"] = "/", ["%"] = "%", ["^"] = "^", ["//"] = "\\" }

---Scaling by a constant changes the unit to one that is unknown; by a field, such as a count of CPUs, it does not.
---@param operator string
---@param a Term
---@param b Term
---@return string?
local function product_unit(operator, a, b)
  if a.constant or b.constant or a.unit == "time" or b.unit == "time" or (a.unit and b.unit) then
    return nil
  end
  return operator == "*" and (a.unit or b.unit) or operator == "/" and a.unit or nil
end

for operator, byte in pairs(OPERATOR_BYTES) do
  BUILTINS[operator] = {
    2,
    2,
    function(context, terms, call)
      local graph = context.graph
      if terms[1].unit ~= "time" then
        align_constants(context, terms)
      end
      local a, b = graph:number(terms[1], call.arguments[1].text), graph:number(terms[2], call.arguments[2].text)
      local term = graph:add("arithmetic", { a, b }, "number", { number = byte:byte() })
      return with_unit(term, unit_of(operator, a.unit, b.unit) or product_unit(operator, terms[1], terms[2]))
    end,
  }
end

for operator, outcomes in pairs(Graph.OUTCOMES) do
  BUILTINS[operator] = {
    2,
    2,
    function(context, terms, call)
      local graph, equality = context.graph, operator == "==" or operator == "~="
      align_constants(context, terms)
      for i = 1, 2 do
        local other = terms[3 - i]
        if equality and other.constant and other.constant[1] == nil then
          local null = graph:add("is_null", { terms[i] }, "bool")
          return operator == "==" and null or graph:add("not", { null }, "bool")
        elseif not equality and other.class == "number" then
          terms[i] = graph:number(terms[i], call.arguments[i].text)
        elseif other.class == "number" or not equality and not other.constant then
          terms[i] = graph.number_form(terms[i])
        end
      end
      return graph:add("compare", terms, "bool", { number = outcomes })
    end,
  }
end

---An operation whose value is one of these results.
---@param graph Graph
---@param op string
---@param terms Term[]
---@param results Term[]
---@return Term
local function one_of(graph, op, terms, results)
  local term, class = graph:add(op, terms, "any"), nil
  local function number_form()
    local forms = {}
    for i, input in ipairs(terms) do
      forms[i] = graph.number_form(input)
    end
    return graph:add(op, forms, "any")
  end
  for _, result in ipairs(results) do
    if not result.constant or result.constant[1] ~= nil then
      class = (class == nil or class == result.class) and result.class or "any"
    end
    term.unit = term.unit or result.unit
    term.number_form = term.number_form or result.number_form and number_form
  end
  term.class = class or "any"
  return term
end

for _, op in ipairs { "and", "or", "coalesce" } do
  BUILTINS[op] = {
    2,
    MANY,
    function(context, terms)
      return one_of(context.graph, op, terms, terms)
    end,
  }
end

BUILTINS.choose = {
  2,
  MANY,
  function(context, terms)
    local results = {}
    for i, term in ipairs(terms) do
      results[#results + 1] = (i % 2 == 0 or i == #terms) and term or nil
    end
    return one_of(context.graph, "choose", terms, results)
  end,
}

BUILTINS.nullif = {
  2,
  2,
  function(context, terms, call)
    local equal = BUILTINS["=="][3](context, { terms[1], terms[2] }, call)
    return BUILTINS.choose[3](context, { equal, context.graph:constant(nil), terms[1] }, call)
  end,
}

BUILTINS["not"] = {
  1,
  1,
  function(context, terms)
    return context.graph:add("not", terms, "bool")
  end,
}

BUILTINS.negate = {
  1,
  1,
  function(context, terms, call)
    local graph = context.graph
    if terms[1].class == "number" and terms[1].constant then
      return graph:constant(-terms[1].constant[1])
    end
    return BUILTINS["-"][3](context, { graph:constant(0), terms[1] }, with_arguments(call, call, call.arguments[1]))
  end,
}

BUILTINS.abs = {
  1,
  1,
  function(context, terms, call)
    local both = { terms[1], BUILTINS.negate[3](context, terms, call) }
    return BUILTINS.greatest[3](context, both, with_arguments(call, call.arguments[1], call))
  end,
}

for name, op in pairs {
  floor = { "floor" },
  ceil = { "ceil" },
  round = { "round" },
  least = { "extreme", -1 },
  greatest = { "extreme", 1 },
  utc_offset = { "utc_offset" },
} do
  BUILTINS[name] = {
    op[2] and 2 or 1,
    op[2] and MANY or 1,
    function(context, terms, call)
      for i, term in ipairs(terms) do
        terms[i] = context.graph:number(term, call.arguments[i].text)
      end
      local term = context.graph:add(op[1], terms, "number", { number = op[2] })
      return with_unit(term, name == "utc_offset" and "seconds" or terms[1].unit)
    end,
  }
end

for name, op in pairs {
  [".."] = { "concatenate", 2, "text" },
  len = { "length", 1, "number" },
  shape = { "shape", 1, "text" },
  lower = { "change_case", 1, "text", ("A"):byte() },
  upper = { "change_case", 1, "text", ("a"):byte() },
  contains = { "contains", 2, "bool", 0 },
  starts_with = { "contains", 2, "bool", 1 },
  ends_with = { "contains", 2, "bool", 2 },
} do
  BUILTINS[name] = {
    op[2],
    op[2],
    function(context, terms)
      for i, term in ipairs(terms) do
        terms[i] = context.graph:text(term)
      end
      return context.graph:add(op[1], terms, op[3], { number = op[4] })
    end,
  }
end

BUILTINS.hash = {
  1,
  MANY,
  function(context, terms)
    return context.graph:add("hash", terms, "number")
  end,
}

-- The argument of the aggregate `ranges`, under a name that no expression can spell.
BUILTINS["(range)"] = {
  1,
  2,
  function(context, terms, call)
    for i, term in ipairs(terms) do
      terms[i] = context.graph:convert(term, types.parse("int"), call.arguments[i].text)
    end
    return context.graph:add("range", { terms[1], terms[#terms] }, "any")
  end,
}

BUILTINS.sub = {
  2,
  3,
  function(context, terms)
    local graph = context.graph
    return graph:add("substring", { graph:text(terms[1]), terms[2], terms[3] or graph:constant(-1) }, "text")
  end,
}

---The nodes that `body` works out from `_part`, which go stale with each new part.
---@param context Context
---@param body Term
---@param call Expression
---@return Term[] stale `_part` first
local function reached_from_part(context, body, call)
  local part = context.graph:add("part", {}, "text")
  local stale, known = { part }, { [0] = false, [part.id] = true }
  local function depends(id)
    if known[id] == nil then
      known[id] = false
      if context.graph.nodes[id].op == "fold" then
        errors.mistake(context.place, "`%s` cannot use another sum_parts or max_parts", call.text)
      end
      for _, input in ipairs(context.graph.nodes[id].inputs) do
        known[id] = depends(input) or known[id]
      end
      stale[#stale + 1] = known[id] and { id = id } or nil
    end
    return known[id]
  end
  depends(body.id)
  return stale
end

for name, variant in pairs { sum_parts = 0, max_parts = 1 } do
  BUILTINS[name] = {
    3,
    3,
    function(context, terms, call)
      if terms[2].class ~= "text" or not terms[2].constant or #terms[2].constant[1] ~= 1 then
        errors.mistake(context.place, "the separator in `%s` must be a string of one byte", call.text)
      end
      local graph = context.graph
      local body = graph:number(terms[3], call.arguments[3].text)
      local inputs = { graph:text(terms[1]), terms[2], body, table.unpack(reached_from_part(context, body, call)) }
      return with_unit(graph:add("fold", inputs, "number", { number = variant }), body.unit)
    end,
  }
end

---@type Builtin
local function match(context, terms, call)
  if terms[2].class ~= "text" or not terms[2].constant then
    errors.mistake(context.place, "the regex in `%s` must be a string", call.text)
  end
  local graph = context.graph
  return graph:split("split", patterns.regex(terms[2].constant[1], context.place), graph:text(terms[1]))
end

BUILTINS.matches = { 2, 2, match }

---The regex's first group, or else all that it matched.
BUILTINS.capture = {
  2,
  2,
  function(context, terms, call)
    local split = match(context, terms, call)
    local groups = require("native").regex(terms[2].constant[1]):seen(2)
    return context.graph:field(split, groups and 2 or 1)
  end,
}

for _, name in ipairs { "text", "int", "number", "size", "duration", "time", "bool", "percent", "ratio" } do
  BUILTINS[name] = {
    1,
    name == "time" and 2 or 1,
    function(context, terms, call)
      local layout = terms[2] and terms[2].constant and terms[2].constant[1]
      local field_type = types.parse(layout and "time " .. layout or name, context.place)
      return context.graph:convert(terms[1], field_type, call.arguments[1].text)
    end,
  }
end

return BUILTINS
