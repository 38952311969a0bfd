-- Writes a draft as the Lua source of a format.
local fields = require "draft.fields"
local forms = require "draft.forms"

local source = {}

local WIDTH, MOST_EXAMPLES, LEAST_MEASURED = 120, 3, 0.05
local ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ["\\"] = "\\\\" }
local ACTORS = fields.set "user username account client host server node queue partition name"
local AGGREGATES = { duration = "sum(#), p50(#), p95(#)", size = "sum(#), max(#)" }

---@param value any
---@return string
local function literal(value)
  if type(value) ~= "string" then
    return encode.value(value, "json")
  end
  local quote = value:find('"') and not value:find("'") and "'" or '"'
  local special = "[%c\\" .. quote .. (encode.printable(value) == value and "]" or "\128-\255]")
  local escaped = value:gsub(special, function(byte)
    return ESCAPES[byte] or byte == quote and "\\" .. quote or ("\\x%02x"):format(byte:byte())
  end)
  return quote .. escaped .. quote
end

---A table constructor: on one line if that fits, and otherwise an item to a line.
---@param head string
---@param items string[]
---@param indent string
---@param spread? boolean
---@return string
local function braces(head, items, indent, spread)
  local flat = ("%s{ %s }"):format(head, table.concat(items, ", "))
  if not spread and #indent + #flat < WIDTH and not flat:find("\n") then
    return flat
  end
  local inner = "\n" .. indent .. "  "
  return ("%s{%s%s,\n%s}"):format(head, inner, table.concat(items, "," .. inner), indent)
end

---Adds what a template cannot say: units, and the spellings of null.
---@param items string[]
---@param slots Slot[]
---@param every_type? boolean there is no template
---@return string[]
local function with_keys(items, slots, every_type)
  local types, nulls = {}, {}
  for _, slot in ipairs(slots) do
    local given = slot.type
    local spelt = type(given) == "table" and ('{ "%s", unit = "%s" }'):format(given[1], given.unit)
      or every_type and given and literal(given)
    types[#types + 1] = spelt and slot.name .. " = " .. spelt or nil
    for _, spelling in ipairs(slot.nulls) do
      nulls[literal(spelling)] = true
    end
  end
  items[#items + 1] = types[1] and braces("types = ", types, "    ")
  items[#items + 1] = next(nulls) and braces("null = ", sorted_keys(nulls), "    ")
  return items
end

---@param slot Slot
---@return string?
local function type_name(slot)
  return type(slot.type) == "table" and slot.type[1] or slot.type and slot.type:match("^%a+") or nil
end

---The text field that is best to group by: one that names an actor, or else the first whose values repeat.
---@param slots Slot[]
---@return string?
local function key_among(slots)
  local best
  for _, slot in ipairs(slots) do
    local distinct = #sorted_keys(fields.set(table.concat(slot.values, "\n"):gsub("[^%S\n]", "_")))
    local repeats = not slot.type and distinct > 1 and distinct <= math.max(#slot.values / 2, 3)
    if repeats and (not best or ACTORS[slot.name] and not ACTORS[best] or slot.name == "user") then
      best = slot.name
    end
  end
  return best
end

---@param kind string
---@param slots Slot[]
---@return string[]? items of a table that ranks by the first duration and the first size; nil if there is neither
local function measured_table(kind, slots)
  local shown, key = {}, key_among(slots)
  for _, measure in ipairs { "duration", "size" } do
    for _, slot in ipairs(slots) do
      if type_name(slot) == measure then
        shown[#shown + 1] = AGGREGATES[measure]:gsub("#", slot.name)
        break
      end
    end
  end
  local show = "show = " .. literal(table.concat(shown, ", ") .. ", count")
  return shown[1] and { "from = " .. literal(kind), key and "by = " .. literal(key) or show, key and show }
end

---@param records { kind: string, slots: Slot[], lines: string[] }[] commonest first
---@param total integer
---@return string
local function top_of(records, total)
  local several = false
  for _, record in ipairs(records) do
    local measured = #record.lines >= LEAST_MEASURED * total and measured_table(record.kind, record.slots)
    if measured and measured[3] or measured and #records == 1 then
      return braces("  top = ", measured, "  ") .. ","
    end
    several = several or record.kind ~= records[1].kind
  end
  local key = not several and key_among(records[1].slots)
  return not several and (key and ("  top = { by = %s },"):format(literal(key)) or '  top = { show = "count" },')
    or ('  main = %s,\n  top = { from = "*", by = "_kind" },'):format(literal(records[1].kind))
end

---A stamp with no year, or one read in another zone, would not mean the same whenever the example is run.
---@param kind string
---@param text string
---@param slots Slot[]
---@param written table<string, string>
---@return string
local function example_of(kind, text, slots, written)
  local expected = {}
  for _, slot in ipairs(slots) do
    local value = written[slot.name]
    local unsteady = type_name(slot) == "time" and (options.zone or not (value or ""):find("%d%d%d%d"))
    local converted = value and not unsteady and not fields.NULLS[value] and convert(slot.type or "any", value)
    if converted then
      expected[#expected + 1] = slot.name .. " = " .. literal(converted)
    end
  end
  expected[1] = expected[1] or ("_kind = " .. literal(kind))
  return braces("", { literal(text), braces("", expected, "      "), "from = " .. literal(kind) }, "    ")
end

---@param about string
---@param preamble string
---@param body string[] paragraphs
---@param examples string[]
---@return string
local function format_of(about, preamble, body, examples)
  table.insert(body, 1, ("  about = %s,"):format(literal(about)))
  table.insert(body, braces("  examples = ", examples, "  ", true) .. ",")
  return ("%sreturn format {\n%s\n}\n"):format(preamble, table.concat(body, "\n\n"))
end

---@param draft Draft
---@param about string
---@param starts? string a regex for the lines that begin a record, where others continue it
---@return string
function source.lines(draft, about, starts)
  local all, declared, total, examples = { table.unpack(draft.forms) }, {}, 0, {}
  all[#all + 1] = draft.rest and draft.rest.lines[1] and draft.rest or nil
  local shared = #all > 2 and draft.start[1] and ("local START = %s\n\n"):format(literal(forms.source(draft.start)))
  for i, form in ipairs(all) do
    local pattern = shared and form.started and "START .. " .. literal(forms.source(form.parts))
      or literal(forms.source(forms.all_parts(draft, form)))
    declared[i] = braces("  line ", with_keys({ literal(form.kind), pattern }, form.slots), "  ") .. ","
    total, form.place = total + #form.lines, i
  end
  table.sort(all, function(a, b)
    local first, second = a == draft.rest and 0 or #a.lines, b == draft.rest and 0 or #b.lines
    return first > second or first == second and a.place < b.place
  end)
  for i = 1, math.min(#all, MOST_EXAMPLES) do
    local line = all[i].lines[1]
    examples[i] = example_of(all[i].kind, line, all[i].slots, (select(2, forms.match(draft, line))))
  end
  local body = { table.concat(declared, "\n"), top_of(all, total) }
  if starts then
    local continued =
      '  -- Other lines continue the record before them.\n  starts = regex [=[%s]=],\n  fields = { more = "_rest" },'
    table.insert(body, 1, (continued:format(starts):gsub("%[=%[([^%]]*)%]=%]", "[[%1]]")))
  end
  return format_of(about, shared or "", body, examples)
end

---@param about string
---@param members Form[] the one that starts a block first
---@param first string[] the lines of a block
---@return string
function source.block(about, members, first)
  local items, slots, taken, written = { '"record"' }, {}, {}, {}
  for i, form in ipairs(members) do
    -- A template with no words of its own would take any line of the block.
    if i == 1 or form.slots[1] and form.words[1] then
      local found
      for _, slot in ipairs(form.slots) do
        slot.name, slots[#slots + 1] = forms.unique(slot.name, taken), slot
      end
      local text = forms.source(form.parts)
      for _, line in ipairs(first) do
        found = found or template(text):split(line)
      end
      for name, value in pairs(found or {}) do
        written[name] = value
      end
      items[#items + 1] = (i == 1 and "starts = " or "") .. literal(text)
    end
  end
  local body = {
    braces("  block ", with_keys(items, slots), "  ") .. ",",
    top_of({ { kind = "record", slots = slots, lines = first } }, 0),
  }
  return format_of(about, "", body, { example_of("record", table.concat(first, "\n") .. "\n", slots, written) })
end

---@param objects table[] the sample's lines, decoded
---@param first string the text of the first
---@param about string
---@return string
function source.objects(objects, first, about)
  local by_name, slots, written = {}, {}, {}
  for _, object in ipairs(objects) do
    for name, value in pairs(object) do
      if type(value) ~= "table" and value ~= null and name:find("^%a[%w_]*$") and not fields.RESERVED[name] then
        by_name[name] = by_name[name] or { name = name, values = {} }
        table.insert(by_name[name].values, encode.value(value, "plain"))
      end
    end
  end
  for i, name in ipairs(sorted_keys(by_name)) do
    slots[i], written[name] = by_name[name], type(objects[1][name]) == "string" and objects[1][name] or nil
    slots[i].type, slots[i].nulls = fields.guess_type(slots[i].values, name)
  end
  local body = {
    braces("  line ", with_keys({ '"event"', "json_fields {}" }, slots, true), "  ") .. ",",
    top_of({ { kind = "event", slots = slots, lines = objects } }, 0),
  }
  return format_of(about, "", body, { example_of("event", first, slots, written) })
end

return source
