-- Runs a rule's examples.
local catalog = require "script.catalog"
local compare = require "engine.authoring.compare"
local errors = require "script.errors"
local layouts = require "engine.layout"
local names_of = require "script.names_of"
local native = require "native"
local nearest = require "engine.authoring.nearest"
local options = require "engine.options"
local sorted_keys = require "script.sorted_keys"
local trial = require "engine.authoring.trial"

local examples = {}

local FORMAT_KEYS = { from = "string", name = "string", options = "table" }
local REPORT_KEYS =
  { format = "string", name = "string|table", options = "table", facts = "table", tables = "table", text = "string" }
local OUTPUT_KEYS = { format = "string", name = "string|table", options = "table", report = "string", text = "string" }

---An option that names a file to read is given as that file's text.
---@param example table
---@param own table<string, any> the options that the runner itself sets
---@param report? Rule
---@param output? Rule
---@return Document document
---@return string text
local function run(example, own, report, output)
  local inputs, given = {}, {}
  local names = type(example.name) == "table" and example.name or { example.name }
  for i, text in ipairs(type(example[1]) == "table" and example[1] or { example[1] }) do
    inputs[i] = { path = names[i] or i == 1 and "example" or "example" .. i, text = text }
  end
  for name, value in pairs(example.options or {}) do
    local option = report and (report.options or {})[name] or options.get((name:gsub("-", "_")))
    given[name] = option.type == "input" and type(value) == "string" and { path = name, text = value } or value
  end
  return trial.run { inputs = inputs, options = { given, own }, report = report, output = output }
end

---Whole records lack the fields that start with `_`, and those that name their own fields have them as written.
---So any such field that is expected is asked for by name.
---@param format Rule
---@param example table
---@param kind string
---@param expected table[]
---@return Document
local function records_of(format, example, kind, expected)
  local report = catalog.get("report", "records")
  local document, hidden = run(example, { format = format.name, from = kind }, report), {}
  local open = (layouts.new(format).kinds[kind] or {}).open
  for i, fields in ipairs(expected) do
    for _, name in ipairs(type(fields) == "table" and sorted_keys(fields) or {}) do
      local written = open and name:find("^%a[%w_]*$") and (document.main.rows[i] or {})[name]
      hidden[name] = hidden[name] or (name:find("^_") or written and written ~= fields[name]) and true or nil
    end
  end
  local names = sorted_keys(hidden)
  local show = "`" .. table.concat(names, "`, `") .. "`"
  local more = names[1] and run(example, { format = format.name, from = kind, show = show }, report)
  for i, row in ipairs(more and more.main.rows or {}) do
    for _, name in ipairs(names) do
      document.main.rows[i][name] = row[name]
    end
  end
  for _, name in ipairs(names) do
    table.insert(document.main.columns, { name = name })
  end
  return document
end

---The kinds that an example may be about: the one that it names, or else the main one and then the others.
---@param format Rule
---@param example table
---@param expected table[]
---@return string[]
local function kinds_to_try(format, example, expected)
  local named = example.from or (example.options or {}).from or type(expected[1]) == "table" and expected[1]._kind
  if named then
    return { named }
  end
  local kinds = { format.main or type((format.top or {}).from) == "string" and format.top.from:match("[%w_-]+") or nil }
  for _, kind in ipairs(catalog.kinds(format)) do
    kinds[#kinds + 1] = kind ~= kinds[1] and kind or nil
  end
  return kinds
end

---@param format Rule
---@param example table
---@param differences string[]
---@return Document
local function check_format(format, example, differences)
  local given = example[2]
  if type(given) ~= "table" then
    errors.mistake(format.place, 'an example gives the input and then its fields: { "took 3s", { took = 3 } }')
  end
  local expected, document = (given[1] or not next(given)) and given or { given }, nil
  for _, kind in ipairs(kinds_to_try(format, example, expected)) do
    document = records_of(format, example, kind, expected)
    if document.main.rows[1] or document.input.records == 0 then
      break
    end
  end
  local layout, open = layouts.new(format), format.header
  for _, kind in pairs(layout.kinds) do
    open = open or kind.open
  end
  compare.rows("record", expected, document.main.rows, not open and names_of(document.main.columns) or nil, differences)
  local first_line = type(example[1]) == "string" and example[1]:match("[^\r\n]*%S[^\r\n]*")
  local miss = expected[1] and document.input.records == 0 and first_line and nearest.find(layout.lines, first_line)
  if miss and first_line and not format.header then
    table.insert(differences, nearest.show(miss, first_line))
  end
  if not differences[1] then
    -- Mistakes in the format's own table would otherwise show only on real input.
    local _ = format.top
      and run(
        example,
        { format = format.name, from = false, show = false, where = false },
        catalog.get("report", "top")
      )
  end
  return document
end

---@param document Document
---@param example table
---@param differences string[]
local function check_items(document, example, differences)
  local facts, fact_names, tables = {}, {}, {}
  for _, item in ipairs(document.items) do
    if item.is == "fact" then
      facts[item.name], fact_names[#fact_names + 1] = item.value, item.name
    elseif item.is == "rows" then
      tables[item.name] = item
    end
  end
  compare.fields("facts: ", example.facts or {}, facts, fact_names, differences)
  for _, name in ipairs(sorted_keys(example.tables or {})) do
    local item, expected = tables[name], example.tables[name]
    if item then
      compare.rows(("`%s` row"):format(name), expected, item.rows, names_of(item.columns), differences)
    else
      table.insert(differences, ("there is no table `%s`%s"):format(name, errors.suggest(name, sorted_keys(tables))))
    end
  end
end

---@param rule Rule a report or an output
---@param example table
---@param differences string[]
---@return Document
local function check_report(rule, example, differences)
  if not (example.facts or example.tables or example.text) then
    errors.mistake(rule.place, "an example must expect something: `facts`, `tables` or `text`")
  end
  local report = rule.is == "report" and rule or example.report and catalog.get("report", example.report) or nil
  local output = rule.is == "output" and rule or example.text and catalog.get("output", "text") or nil
  local document, text = run(example, { format = example.format }, report, output)
  check_items(document, example, differences)
  if example.text and not text:find(example.text, 1, true) then
    local line = ("expected the output to hold %s, got:\n%s"):format(native.encode(example.text), text)
    table.insert(differences, (line:gsub("\n+$", ""):gsub("\n", "\n  ")))
  end
  return document
end

---@param rule Rule
---@param example any
---@return string[] differences none if it passes
function examples.check(rule, example)
  local keys = rule.is == "format" and FORMAT_KEYS or rule.is == "report" and REPORT_KEYS or OUTPUT_KEYS
  if type(example) ~= "table" or type(example[1]) ~= "string" and type(example[1]) ~= "table" then
    errors.mistake(rule.place, "each example is a table that starts with the input: examples = { { INPUT, ... } }")
  end
  errors.check_keys("an example", example, keys, rule.place)
  local differences = {}
  local document = (rule.is == "format" and check_format or check_report)(rule, example, differences)
  return differences[1] and table.move(document.warnings, 1, #document.warnings, #differences + 1, differences) or {}
end

return examples
