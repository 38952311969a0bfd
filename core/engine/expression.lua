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
local QUOTES = { ['"'] = true, ["'"] = true, ["[["] = true }
local NAME = "^[%a_\128-\255][%w_\128-\255]*"

---@class Parser
---@field text string
---@field at integer never a blank
---@field word string the word, operator or byte there; empty at the end
---@field ended integer where the last thing taken ended
---@field place string|false
---@field depth integer
local Parser = {}
Parser.__index = Parser

---@param layout string
---@param ... any
function Parser:fail(layout, ...)
  errors.mistake(self.place, "%s%s", layout:format(...), errors.caret(self.text, self.at))
end

---Takes what the Lua pattern matches next.
---@param pattern string
---@return string?
function Parser:take(pattern)
  local found = self.text:match(pattern, self.at)
  if found then
    self:advance(#found)
  end
  return found
end

---Passes over some bytes and the blanks after them.
---@param count integer
function Parser:advance(count)
  self.ended = self.at + count
  self.at, self.word = self.text:match("^%s*()([%w_\128-\255]*)", self.ended)
  if self.word == "" then
    local pair = self.text:sub(self.at, self.at + 1)
    self.word = (PRECEDENCE[pair] or INSTEAD[pair] or pair == "[[") and pair or pair:sub(1, 1)
  end
end

---@param word string
---@return boolean
function Parser:skip(word)
  local found = self.word == word
  if found then
    self:advance(#word)
  end
  return found
end

---A field's name: words and `quoted text`, joined by dots.
---@return string?
function Parser:name()
  local name = self:take(NAME) or self:take("^`[^`]*`")
  while name and self.word == "." and self.at == self.ended do
    name = name .. (self:take("^%.[%w_\128-\255]+") or self:take("^%.`[^`]*`") or self:fail("expected a name"))
  end
  return name and name:find("`", 1, true) and name:gsub("`", "") or name
end

---An unknown escape stays as written, so that "\d+" is the regex that it looks like.
---@return string
function Parser:string()
  local text, quote, stop = self.text, self.word, self.at + 1
  if quote == "[[" then
    return (self:take("^%[%[.-%]%]") or self:fail("the string has no closing ]]")):sub(3, -3)
  end
  repeat
    local found = text:find("[\\" .. quote .. "]", stop) or self:fail("the string has no closing %s", quote)
    stop = found + 2
  until text:sub(found, found) == quote
  local inside = text:sub(self.at + 1, stop - 3)
  self:advance(#inside + 2)
  return (inside:gsub("\\(.)", ESCAPES))
end

---@return number?
function Parser:number()
  local digits = self.text:match("^%.?%d[%d.]*[eE][+-]?%d+", self.at) or self.text:match("^%.?%d[%w.]*", self.at)
  if digits and (not tonumber(digits) or digits:find("[xX]")) then
    self:fail('`%s` is not a number; a size, duration or time goes in quotes: "%s"', digits, digits)
  elseif digits then
    self:advance(#digits)
  end
  return digits and tonumber(digits)
end

---@return Expression[]
function Parser:arguments()
  local arguments = {}
  if not self:skip("*") and self.word ~= ")" then
    repeat
      arguments[#arguments + 1] = self:binary(0)
    until not self:skip(",")
  end
  return self:skip(")") and arguments or self:fail("expected , or )")
end

---@return Expression
function Parser:primary()
  local word = self.word
  if UNARY[word] then
    self:advance(#word)
    return { is = "call", name = UNARY[word], arguments = { self:binary(UNARY_PRECEDENCE) } }
  elseif CONSTANTS[word] then
    self:advance(#word)
    return { is = "constant", value = CONSTANTS[word][1] }
  elseif self:skip("(") then
    local inner = self:binary(0)
    return self:skip(")") and inner or self:fail("expected )")
  end
  local value = QUOTES[word] and self:string() or word < "A" and self:number()
  if value then
    return { is = "constant", value = value }
  end
  local name = self:name() or self:fail("expected a field, a number or a string")
  return self:skip("(") and { is = "call", name = name, arguments = self:arguments() } or { is = "name", name = name }
end

---@param least integer only operators that bind more tightly are taken
---@return Expression
function Parser:binary(least)
  local start, depth = self.at, self.depth
  local left
  repeat
    self.depth = self.depth < MAX_DEPTH and self.depth + 1 or self:fail("the expression is too long")
    local operator = left and self.word
    if operator then
      self:advance(#operator)
      local right = self:binary(PRECEDENCE[operator] - ((operator == "^" or operator == "..") and 1 or 0))
      left = { is = "call", name = operator, arguments = { left, right } }
    else
      left = self:primary()
    end
    left.text = self.text:sub(start, self.ended - 1)
  until (PRECEDENCE[self.word] or 0) <= least
  if INSTEAD[self.word] then
    self:fail("write %s, not %s", INSTEAD[self.word], self.word)
  end
  self.depth = depth
  return left
end

---@param text string
---@param place string|false
---@return Parser
local function new_parser(text, place)
  local parser = setmetatable({ text = text, at = 1, word = "", ended = 1, place = place, depth = 0 }, Parser)
  parser:advance(0)
  return parser
end

---@param text string
---@param place string|false where it was written; false for the command line
---@return Expression
function expression.parse(text, place)
  local parser = new_parser(text, place)
  local parsed = parser:binary(0)
  return parser.word == "" and parsed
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
    local whole = known and parser.text:match("^[^,]*[^,%s]", parser.at)
    local parsed
    if known and known[whole] then
      parsed = expression.name(parser:take("^[^,]*[^,%s]") --[[@as string]])
    else
      parsed = parser:binary(0)
    end
    local label = parser:skip("as") and (parser:name() or parser:fail("expected a name after `as`"))
    items[#items + 1] =
      { name = label or parsed.is == "name" and parsed.name or parsed.text, expression = parsed, place = place }
  until not parser:skip(",")
  return parser.word == "" and items or parser:fail("expected a comma; a name with odd characters goes in `backticks`")
end

---@type table<string, string> each name is compared with every other
local squeezed_texts = {}

---A column's name as it is compared: without blanks or backticks.
---@param text string
---@return string
function expression.squeezed(text)
  squeezed_texts[text] = squeezed_texts[text] or text:gsub("[%s`]", "")
  return squeezed_texts[text]
end

return expression
