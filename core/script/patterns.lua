-- Patterns: the ways that a rule takes a text apart. Each becomes a C splitter for just the fields that are wanted.
local errors = require "script.errors"
local native = require "native"

local patterns = {}

---@class Pattern
---@field form "template"|"regex"|"json"|"pairs"|"delimited"
---@field source? string
---@field style? table
---@field place string|false
---@field open? boolean the text names its own fields
---@field names string[] its fields in order; this and what follows are set by `prepare`
---@field slots table<string, integer> each field's place among the splitter's, from 1
---@field types table<string, FieldType>
---@field literals string[] texts that every match holds
---@field weight integer how much a match says
---@field steps? Step[]
---@field shared? NativeSplitter the splitter behind `match`
---@field private keys? table
local Pattern = {}
Pattern.__index = Pattern
Pattern.__metatable = "pattern"

local TYPE_WEIGHT = 4

local PREPARE = {}

---@param pattern Pattern
function PREPARE.template(pattern)
  pattern.steps = require("script.templates").parse(pattern.source, pattern.place)
  for i, step in ipairs(pattern.steps) do
    if step.name then
      table.insert(pattern.names, step.name)
      pattern.slots[step.name], pattern.types[step.name] = i, step.field_type
    end
    step.type = step.field_type and step.field_type.native
    pattern.weight = pattern.weight + (step.type and TYPE_WEIGHT or 0)
    for word in step.literal:gmatch("%S+") do
      table.insert(pattern.literals, word)
    end
  end
end

---@param pattern Pattern
function PREPARE.regex(pattern)
  local splitter, groups, position = native.regex(pattern.source)
  if not splitter then
    errors.mistake(pattern.place, "in the regex, %s%s", groups, errors.caret(pattern.source, position))
  end
  for name, group in pairs(groups) do
    table.insert(pattern.names, name)
    pattern.slots[name] = group + 1
  end
  table.sort(pattern.names, function(a, b)
    return groups[a] < groups[b]
  end)
  pattern.shared = splitter
  pattern.literals = require("script.literals").of_regex(pattern.source)
end

---@param pattern Pattern
function PREPARE.delimited(pattern)
  for i, name in ipairs(pattern.style.columns or {}) do
    if name and not pattern.slots[name] then
      table.insert(pattern.names, name)
      pattern.slots[name] = i
    end
  end
end

---Checks the pattern and finds its fields. Shipped rules put this off, as most are loaded only to be ruled out.
---@return Pattern
function Pattern:prepare()
  if not self.names then
    local draft = { source = self.source, style = self.style, place = self.place }
    draft.names, draft.slots, draft.types, draft.literals, draft.weight = {}, {}, {}, {}, 0
    if PREPARE[self.form] then
      PREPARE[self.form](draft)
    end
    draft.weight = draft.weight + #table.concat(draft.literals)
    for key, value in pairs(draft) do
      self[key] = value
    end
  end
  return self
end

---A new splitter. Templates and regexes give all their fields; the others give those named or numbered in `wanted`.
---@param wanted? (string|integer)[]
---@return NativeSplitter
function Pattern:splitter(wanted)
  self:prepare()
  if self.form == "template" then
    return native.template(self.steps)
  elseif self.form == "regex" then
    return (native.regex(self.source))
  end
  return native[self.form](wanted or {}, self.style)
end

local GROUP_NUMBERS = { [1] = 0 }
for group = 1, 30 do
  GROUP_NUMBERS[group + 1] = group
end

---The fields as written; or nil, any more to say, and the byte where matching stopped.
---@param text string
---@return table? fields
---@return string? problem
---@return integer? stopped_at
function Pattern:split(text)
  if not self.keys then
    self:prepare()
    self.shared = self.shared or self:splitter()
    self.keys = #self.names == 0 and self.form == "regex" and GROUP_NUMBERS or {}
    for name, slot in pairs(self.slots) do
      self.keys[slot] = name
    end
  end
  if not self.style then
    return self.shared:split(text, self.keys)
  end
  local entries, problem, stopped_at = self.shared:entries(text, self.style.any_case and self.open, self.style.numbers)
  if entries then
    for slot, name in pairs(self.keys) do
      entries[name] = entries[slot]
    end
  end
  return entries, problem, stopped_at
end

---For a rule's functions: the text's fields, converted, or nil if it does not match.
---@param text string?
---@return table? fields
---@return any more why it does not match or, for keys in any case, their spellings
function Pattern:match(text)
  if text == nil then
    return nil
  end
  local fields, problem = self:split(text)
  if fields and self.form == "template" then
    for name, field_type in pairs(self.types) do
      fields[name] = field_type.native and field_type.native:convert(fields[name])
    end
  end
  return fields, problem
end

---@param pattern table
---@return Pattern
local function new(pattern)
  if pattern.place == nil then
    pattern.place = errors.rule_place()
  end
  setmetatable(pattern, Pattern)
  return pattern.place and pattern.place:find("^rules/") and pattern or pattern:prepare()
end

---@param form "template"|"regex"
---@return fun(source: string, place?: string|false): Pattern
local function from_source(form)
  return function(source, place)
    if type(source) ~= "string" then
      errors.mistake(place, "%s takes a string, not a %s", form, type(source))
    end
    return new { form = form, source = source, place = place }
  end
end

patterns.template = from_source("template")
patterns.regex = from_source("regex")

---@param style? table
---@return Pattern
function patterns.json_fields(style)
  errors.check_keys("json_fields", style or {}, { any_case = "boolean" })
  return new { form = "json", style = style or {}, open = true }
end

local PAIR_KEYS = {
  separator = "string",
  assign = "string",
  quotes = "string",
  any_case = "boolean",
  lone_keys = "boolean",
  numbers = "boolean",
}

---@param style table
---@return Pattern
function patterns.key_values(style)
  errors.check_keys("key_values", style, PAIR_KEYS)
  style.separator, style.assign = style.separator or " ", style.assign or "="
  if #style.separator ~= 1 or #style.assign ~= 1 then
    errors.mistake(nil, "`separator` and `assign` of key_values are one byte each")
  end
  return new { form = "pairs", style = style, open = true }
end

local DELIMITED_KEYS = {
  separator = "string",
  quote = "string",
  escapes = "boolean",
  columns = "table",
  least = "number",
  most = "number",
  any_case = "boolean",
}

---@param style table
---@return Pattern
function patterns.delimited(style)
  errors.check_keys("delimited", style, DELIMITED_KEYS)
  style.separator = style.separator or ","
  return new { form = "delimited", style = style }
end

---A pattern, or a string as a template; nil for anything else.
---@param value any
---@param place? string
---@return Pattern?
function patterns.from(value, place)
  if type(value) == "string" then
    return patterns.template(value, place)
  end
  return getmetatable(value) == "pattern" and value or nil
end

return patterns
