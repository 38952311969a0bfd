-- Turns an expression into nodes.
local errors = require "script.errors"
local sorted_keys = require "script.sorted_keys"

---@class Context
---@field graph Graph
---@field place string|false
---@field resolve fun(expression: Expression): Term? gives names, and may claim calls
---@field functions table<string, function> those that rules and the host define

---@param context Context
---@param call Expression
local function unknown_function(context, call)
  local known = sorted_keys(context.functions)
  for _, name in ipairs(sorted_keys(require "engine.builtins")) do
    known[#known + 1] = name:find("^%a") and name or nil
  end
  local aggregates = require("engine.query").AGGREGATES
  if aggregates[call.name] or call.name:find("^p[%d.]+$") then
    errors.mistake(context.place, "`%s` is an aggregate, which can only be shown or sorted by", call.text)
  end
  table.move(aggregates, 1, #aggregates, #known + 1, known)
  local other = ({ avg = "mean", average = "mean", median = "p50", uniq = "distinct", unique = "distinct" })[call.name]
  errors.mistake(
    context.place,
    "there is no function `%s`%s",
    call.name,
    errors.suggest(other or call.name, other and { other } or known)
  )
end

---@param context Context
---@param expression Expression
---@return Term
local function compile(context, expression)
  if expression.is == "constant" then
    return context.graph:constant(expression.value)
  end
  local resolved = context.resolve(expression)
  if resolved then
    return resolved
  end
  local builtin, defined = require("engine.builtins")[expression.name], context.functions[expression.name]
  if not builtin and not defined then
    unknown_function(context, expression)
  end
  local terms = {}
  for i, argument in ipairs(expression.arguments) do
    terms[i] = compile(context, argument)
  end
  if defined then
    return context.graph:call("call", defined, terms)
  elseif #terms < builtin[1] or #terms > builtin[2] then
    local count = builtin[1] == builtin[2] and builtin[1] or builtin[1] .. " or more"
    errors.mistake(context.place, "`%s` takes %s argument%s", expression.name, count, count == 1 and "" or "s")
  end
  return builtin[3](context, terms, expression)
end

return compile
