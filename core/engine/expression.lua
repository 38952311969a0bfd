-- The syntax of expressions, which is Lua's, parsed into plain tables that any worker can be sent.
local errors = require "script.errors"

local expression = {}

---@class Expression
---@field is "name"|"constant"|"call"
---@field text string as written
---@field name? string of the field, function or operator
---@field value? any
---@field arguments? Expression[]

---@class Labelled: Part an item of a list such as `sum(a) as total, count`
---@field name string
---@field expression Expression

local PRECEDENCE = {
  ["or"] = 1,
  ["and"] = 2,
  ["<"] = 3,
  [">"] = 3,
  ["<="] = 3,
  [">="] = 3,
  ["=="] = 3,
  ["~="] = 3,
  [".."] = 4,
  ["+"] = 5,
  ["-"] = 5,
  ["*"] = 6,
  ["/"] = 6,
  ["//"] = 6,
  ["%"] = 6,
  ["^"] = 8,
}
local UNARY = { ["not"] = "not", ["-"] = "negate", ["#"] = "len" }
local UNARY_PRECEDENCE, MAX_DEPTH = 7, 100
local CONSTANTS = { ["true"] = { true }, ["false"] = { false }, ["nil"] = {} }
local ESCAPES = { n = "\n", t = "\t", r = "\r", ["\\"] = "\\", ['"'] = '"', ["'"] = "'" }
local INSTEAD = { ["="] = "==", ["!="] = "~=", ["<>"] = "~=", ["&&"] = "and", ["||"] = "or", ["!"] = "not" }
local NAME = "^[%a_\128-\255][%w_\128-\255]*"

---@class Parser
---@field text string
---@field at integer
---@field place string|false
---@field depth integer
local Parser = {}
Parser.__index = Parser

---@param layout string
---@param ... any
function Parser:fail(layout, ...)
  errors.mistake(self.place, "%s%s", layout:format(...), errors.caret(self.text, self.at))
end

---Takes what the Lua pattern matches next, after any blanks.
---@param pattern string
---@return string?
function Parser:take(pattern)
  self.at = self.text:match("^%s*()", self.at)
  local found = self.text:match(pattern, self.at)
  self.at = self.at + #(found or "")
  return found
end

---@return string?
function Parser:peek()
  self:take("^")
  local text, at = self.text, self.at
  local pair = text:sub(at, at + 1)
  return text:match(NAME, at) or (PRECEDENCE[pair] or INSTEAD[pair]) and pair or text:match("^.", at)
end

---A field's name: words and `quoted text`, joined by dots.
---@return string?
function Parser:name()
  local name = self:take(NAME) or self:take("^`[^`]*`")
  while name and self.text:find("^%.[^.]", self.at) do
    self.at = self.at + 1
    name = name .. "." .. (self:take("^[%w_\128-\255]+") or self:take("^`[^`]*`") or self:fail("expected a name"))
  end
  return name and (name:gsub("`", ""))
end

---An unknown escape stays as written, so that "\d+" is the regex that it looks like.
---@return string?
function Parser:string()
  local long = self:take("^%[%[.-%]%]")
  local quote = not long and self:take("^[\"']")
  if not quote then
    return long and long:sub(3, -3)
  end
  local start = self.at
  while self.text:sub(self.at, self.at) ~= quote do
    self.at = self.text:match("^\\?.()", self.at) or self:fail("the string has no closing %s", quote)
  end
  self.at = self.at + 1
  return (self.text:sub(start, self.at - 2):gsub("\\(.)", ESCAPES))
end

---@return number?
function Parser:number()
  local digits = self:take("^%.?%d[%d.]*[eE][+-]?%d+") or self:take("^%.?%d[%w.]*")
  if digits and (not tonumber(digits) or digits:find("[xX]")) then
    self.at = self.at - #digits
    self:fail('`%s` is not a number; a size, duration or time goes in quotes: "%s"', digits, digits)
  end
  return digits and tonumber(digits)
end

---@return Expression[]
function Parser:arguments()
  local arguments = {}
  if not self:take("^%*?%s*%)") then
    repeat
      arguments[#arguments + 1] = self:binary(0)
    until not self:take("^,")
    local _ = self:take("^%)") or self:fail("expected , or )")
  end
  return arguments
end

---@return Expression
function Parser:primary()
  local word = self:peek()
  if UNARY[word] then
    self.at = self.at + #word
    return { is = "call", name = UNARY[word], arguments = { self:binary(UNARY_PRECEDENCE) } }
  elseif CONSTANTS[word] then
    self.at = self.at + #word
    return { is = "constant", value = CONSTANTS[word][1] }
  elseif self:take("^%(") then
    local inner = self:binary(0)
    return self:take("^%)") and inner or self:fail("expected )")
  end
  local value = self:number() or self:string()
  if value then
    return { is = "constant", value = value }
  end
  local name = self:name() or self:fail("expected a field, a number or a string")
  return self:take("^%(") and { is = "call", name = name, arguments = self:arguments() } or { is = "name", name = name }
end

---@param least integer only operators that bind more tightly are taken
---@return Expression
function Parser:binary(least)
  self:take("^")
  local start, depth = self.at, self.depth
  local left
  repeat
    self.depth = self.depth < MAX_DEPTH and self.depth + 1 or self:fail("the expression is too long")
    local operator = left and self:peek()
    if operator then
      self.at = self.at + #operator
      local right = self:binary(PRECEDENCE[operator] - ((operator == "^" or operator == "..") and 1 or 0))
      left = { is = "call", name = operator, arguments = { left, right } }
    else
      left = self:primary()
    end
    left.text = self.text:sub(start, self.at - 1):match("^.*%S")
  until (PRECEDENCE[self:peek()] or 0) <= least
  if INSTEAD[self:peek()] then
    self:fail("write %s, not %s", INSTEAD[self:peek()], self:peek())
  end
  self.depth = depth
  return left
end

---@param text string
---@param place string|false
---@return Parser
local function new_parser(text, place)
  return setmetatable({ text = text, at = 1, place = place, depth = 0 }, Parser)
end

---@param text string
---@param place string|false where it was written; false for the command line
---@return Expression
function expression.parse(text, place)
  local parser = new_parser(text, place)
  local parsed = parser:binary(0)
  return not parser:peek() and parsed
    or parser:fail("expected an operator; a name with odd characters goes in `backticks`")
end

---@param name string
---@return Expression
function expression.name(name)
  return { is = "name", name = name, text = name }
end

---Parses `a, sum(b) as total`. An item that is exactly one of the `known` fields needs no backticks.
---@param text string|string[]
---@param place string|false
---@param known? table<string, any>
---@return Labelled[]
function expression.parse_list(text, place, known)
  local parser, items = new_parser(type(text) == "table" and table.concat(text, ", ") or text, place), {}
  repeat
    local whole = parser.text:match("^%s*([^,]*[^,%s])", parser.at)
    local parsed
    if known and known[whole] then
      parsed = expression.name(parser:take("^[^,]*[^,%s]") --[[@as string]])
    else
      parsed = parser:binary(0)
    end
    local label = parser:take("^as%f[^%w_]") and (parser:name() or parser:fail("expected a name after `as`"))
    items[#items + 1] =
      { name = label or parsed.is == "name" and parsed.name or parsed.text, expression = parsed, place = place }
  until not parser:take("^,")
  return not parser:peek() and items or parser:fail("expected a comma; a name with odd characters goes in `backticks`")
end

return expression
