-- The words that rules are written in: format, line, block, kind, report, output. Each checks what it is given.
local errors = require "script.errors"
local patterns = require "script.patterns"

local declare = {}

---@class Split patterns that take a field apart; the first that matches gives the fields
---@field field string
---@field patterns Pattern[]
---@field lines? "first"|"last" try each line of the field, and take this match

---@class Line a line or a block
---@field is "line"
---@field place string|false
---@field kind? string the kind of record that it yields
---@field pattern Pattern
---@field block? boolean
---@field starts? Pattern
---@field ends? Pattern
---@field splits Split[]
---@field action? function
---@field into? string the table in the state that keeps its fields
---@field types table<string, string|table>
---@field fields table<string, any>
---@field when? string|function
---@field latest? boolean it only keeps each capture's last value
---@field null? string|string[]
---@field number? string an expression for what a captured `_value` stands for where a number is wanted

---@class Rule a format, a report or an output, with the keys that its constructor lists
---@field is "format"|"report"|"output"
---@field name string
---@field path string
---@field place string
---@field site boolean
---@field [any] any

local LINE_KEYS = {
  types = "table",
  fields = "table",
  when = "string|function",
  null = "string|table",
  number = "string",
  into = "string",
}
local BLOCK_KEYS = { starts = "string|table", ends = "string|table" }
for key, allowed in pairs(LINE_KEYS) do
  BLOCK_KEYS[key] = allowed
end
LINE_KEYS.latest = "boolean"

local LAYOUT_KEYS = {
  starts = "string|table",
  ends = "string|table",
  fields = "table",
  types = "table",
  time = "string|function",
  every_line = "boolean",
  top = "table",
}

local FORMAT_KEYS = {
  about = "string",
  options = "table",
  examples = "table",
  extends = "string",
  detect = "function",
  general = "boolean",
  in_order = "boolean",
  plain_text = "boolean",
  fallback = "boolean",
  binary = "boolean",
  header = "function",
  layout = "function",
  state = "string|function",
  skip = "function",
  start = "function",
  read = "function",
  finish = "function",
  functions = "table",
  main = "string",
  report = "string",
  hint = "string",
}
for key, allowed in pairs(LAYOUT_KEYS) do
  FORMAT_KEYS[key] = allowed
end

local REPORT_KEYS = {
  about = "string",
  options = "table",
  examples = "table",
  format = "string",
  compares = "boolean",
  over = "string",
  tables = "table|function",
  functions = "table",
  build = "function",
  write = "function",
  arguments = "function",
  usage = "string",
  stream = "table",
}

local OUTPUT_KEYS = {
  about = "string",
  options = "table",
  examples = "table",
  extensions = "string",
  limit = "number",
  tables_only = "boolean",
  render = "function",
  stream = "table",
}

local OPTION_KEYS = { about = "string", type = "string", value = "string", default = "any", choices = "table" }

---@param what string
---@param given table
---@param keys table<string, string>
---@return Line
local function new_line(what, given, keys)
  errors.check_keys(what, given, keys)
  return {
    is = "line",
    place = errors.rule_place(),
    splits = {},
    types = given.types or {},
    fields = given.fields or {},
    when = given.when,
    into = given.into,
    latest = given.latest,
    null = given.null,
    number = given.number,
  }
end

---@param item any
---@return boolean
local function is_pattern(item)
  return type(item) == "string" or getmetatable(item) == "pattern"
end

---@param line Line
---@param item any
local function add_item(line, item)
  if type(item) == "function" and not line.action then
    line.action = item
  elseif type(item) == "table" and item.is == "split" then
    table.insert(line.splits, item)
  elseif line.block and is_pattern(item) then
    local pattern = patterns.from(item, line.place) --[[@as Pattern]]
    table.insert(line.splits, { field = "_text", patterns = { pattern }, lines = not pattern.style and "first" or nil })
  else
    errors.mistake(line.place, "expected a split or one function after the pattern, not a %s", type(item))
  end
end

---line { KIND, PATTERN, SPLIT..., FUNCTION }, where only the pattern is needed.
---@param given table
---@return Line
function declare.line(given)
  local line = new_line("line", given, LINE_KEYS)
  local at = type(given[1]) == "string" and is_pattern(given[2]) and 2 or 1
  line.kind = at == 2 and given[1] or nil
  line.pattern = patterns.from(given[at], line.place)
  if not line.pattern or (line.kind and not line.kind:find("^[%a_][%w_-]*$")) then
    errors.mistake(line.place, 'a line takes a kind and then a pattern: line { "slow", "slow {op} took {took}" }')
  end
  for i = at + 1, #given do
    add_item(line, given[i])
  end
  if #given == 1 and not line.into and line.pattern.form == "template" and line.pattern.source:find("{%a") then
    errors.mistake(line.place, 'this line has fields but no kind; name it first: line { "event", "..." }')
  elseif line.latest and (line.kind or line.when or line.null or not (line.action or line.into)) then
    errors.mistake(line.place, "`latest` is for a line with a function or `into`, and with no kind, `when` or `null`")
  end
  return line
end

---block { KIND, starts = PATTERN, ends = PATTERN, PATTERN..., SPLIT..., FUNCTION }
---@param given table
---@return Line
function declare.block(given)
  local block = new_line("block", given, BLOCK_KEYS)
  block.block = true
  block.kind = type(given[1]) == "string" and given[1]:match("^[%a_][%w_-]*$") or nil
  for _, edge in ipairs { "starts", "ends" } do
    block[edge] = patterns.from(given[edge], block.place)
    if given[edge] and not block[edge] then
      errors.mistake(block.place, "a block's `%s` is one pattern; the format's own `%s` can be a list", edge, edge)
    end
  end
  if not block.starts and not block.ends then
    errors.mistake(block.place, "a block needs `starts`, `ends` or both")
  end
  block.pattern = block.starts or patterns.regex([[\S]], block.place)
  for i = block.kind and 2 or 1, #given do
    add_item(block, given[i])
  end
  if block.ends then
    table.insert(block.splits, { field = "_text", patterns = { block.ends }, lines = "last" })
  end
  return block
end

---split { FIELD, PATTERN... }
---@param given table
---@return Split
function declare.split(given)
  errors.check_keys("split", given, { lines = "string" })
  local split = { is = "split", field = given[1], patterns = {}, lines = given.lines }
  for i = 2, #given do
    split.patterns[i - 1] = patterns.from(given[i]) or errors.mistake(nil, "item %d of split is not a pattern", i)
  end
  if type(split.field) ~= "string" or #given < 2 then
    errors.mistake(nil, 'split takes a field and then patterns: split { "request", "{method} {target}" }')
  elseif split.lines and split.lines ~= "first" and split.lines ~= "last" then
    errors.mistake(nil, '`lines` of split is "first" or "last"')
  end
  return split
end

---kind { NAME, "field, field:type, ..." }
---@param given table
---@return table
function declare.kind(given)
  errors.check_keys("kind", given, { fields = "table", types = "table", time = "string" })
  if type(given[1]) ~= "string" then
    errors.mistake(nil, 'kind takes a name and then its fields: kind { "job", "id, wall_s:duration" }')
  end
  given.is, given.place = "kind", errors.rule_place()
  return given
end

---Marks a field's function as depending on its arguments alone, so that its results are remembered.
---@param compute function
---@return table
function declare.pure(compute)
  return { is = "pure", compute = compute }
end

---Checks the lines, blocks and kinds of a format, or of what its `layout` returned.
---@param given table
---@param place string
function declare.check_layout(given, place)
  if not given.is then
    errors.check_keys("a layout", given, LAYOUT_KEYS, place)
  end
  for i, item in ipairs(given) do
    if type(item) ~= "table" or (item.is ~= "line" and item.is ~= "kind") then
      errors.mistake(place, "item %d of the format is not a line { }, a block { } or a kind { }", i)
    end
  end
end

---@param what string
---@param given table
---@param keys table<string, string>
---@return Rule
local function new_rule(what, given, keys)
  errors.check_keys(what, given, keys)
  for name, option in pairs(given.options or {}) do
    errors.check_keys(("the option `%s`"):format(name), option, OPTION_KEYS)
  end
  given.is, given.place = what, errors.rule_place()
  if given.options and errors.at_site(given.place) then
    require("script.review").options(given)
  end
  return given
end

---@param given table
---@return Rule
function declare.format(given)
  local format = new_rule("format", given, FORMAT_KEYS)
  declare.check_layout(format, format.place)
  if type(format.state) == "function" then
    format.choose_state, format.state = format.state, "run"
  end
  if format.state and format.state ~= "file" and format.state ~= "run" then
    errors.mistake(format.place, '`state` is "file" or "run"')
  elseif #format == 0 and not format.extends then
    errors.mistake(format.place, "the format has no line { }, block { } or kind { }")
  elseif not format.header ~= not format.layout and not format.read then
    errors.mistake(format.place, "`header` and `layout` go together")
  end
  if errors.at_site(format.place) then
    require("script.review").format(format)
  end
  return format
end

---@param given table
---@return Rule
function declare.report(given)
  local report = new_rule("report", given, REPORT_KEYS)
  if not report.tables or not (report.build or report.write) then
    errors.mistake(report.place, "a report needs `tables` and `build`")
  end
  return report
end

---@param given table
---@return Rule
function declare.output(given)
  local output = new_rule("output", given, OUTPUT_KEYS)
  if not output.render then
    errors.mistake(output.place, "an output needs `render`")
  end
  return output
end

return declare
