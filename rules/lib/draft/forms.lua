-- From sample lines to the templates that take them. A form is a template that is still being worked on.
local drain = require "drain"
local fields = require "draft.fields"
local start = require "draft.start"

local forms = {}

---@class Slot a field of a form; those of the shared start are the same in every form
---@field name string
---@field type? string|table
---@field nulls string[]
---@field values string[]

---@class Form
---@field parts (string|Slot)[] literal texts and fields
---@field started boolean it follows the shared start
---@field words string[] its literal words
---@field names? string[] those that could name its kind
---@field lines string[] those of the sample that it takes
---@field free? boolean it takes any line with the shared start
---@field kind? string
---@field slots? Slot[] all its fields, with those of the start
---@field pattern? RulePattern
---@field place? integer

---@class Draft
---@field start (string|Slot)[]
---@field forms Form[] in the order that they are tried
---@field rest? Form takes any other line with the shared start

local MOST_FORMS, MOST_KEYS, LEAST_SHARE = 30, 12, 0.001

---@param parts (string|Slot)[]
---@return string
function forms.source(parts)
  local pieces = {}
  for i, part in ipairs(parts) do
    pieces[i] = type(part) == "string" and part:gsub("[{}]", "%0%0")
      or "{" .. part.name .. (type(part.type) == "string" and ":" .. part.type or "") .. "}"
  end
  return table.concat(pieces)
end

---@param draft Draft
---@param form Form
---@return (string|Slot)[]
function forms.all_parts(draft, form)
  local parts = form.started and { table.unpack(draft.start) } or {}
  return table.move(form.parts, 1, #form.parts, #parts + 1, parts)
end

---@param parts (string|Slot)[]
---@return Slot[]
function forms.slots(parts)
  local slots = {}
  for _, part in ipairs(parts) do
    slots[#slots + 1] = type(part) == "table" and part or nil
  end
  return slots
end

---@param name string
---@param taken table<string, boolean> gains the result
---@return string
function forms.unique(name, taken)
  local chosen, number = name, 1
  name = name:gsub("%d+$", "")
  while taken[chosen] do
    number = number + 1
    chosen = name .. number
  end
  taken[chosen] = true
  return chosen
end

---@param lines Tokens[]
---@param words string[]
---@param at integer
---@param name? string
---@param taken table<string, boolean>
---@return Slot
local function new_slot(lines, words, at, name, taken)
  local slot, telling = { values = {} }, nil
  for i, line in ipairs(lines) do
    slot.values[i], telling = line.texts[at], telling or not fields.NULLS[line.texts[at]] and line
  end
  slot.name = forms.unique(name or fields.guess_name(telling or lines[1], words, at), taken)
  slot.type, slot.nulls = fields.guess_type(slot.values, slot.name)
  return slot
end

---@param found Start
---@param lines Tokens[]
---@return (string|Slot)[]
local function start_parts(found, lines)
  local parts, taken = {}, {}
  for at, word in ipairs(found.words) do
    parts[#parts + 1] = found.gaps[at]
    parts[#parts + 1] = word == "*" and new_slot(lines, found.words, at, found.names[at], taken) or word
  end
  parts[#parts + 1] = found.gaps[#found.words + 1]
  return parts
end

---@param draft Draft
---@param started boolean
---@return table<string, boolean>
local function names_taken(draft, started)
  local taken = {}
  for _, slot in ipairs(forms.slots(started and draft.start or {})) do
    taken[slot.name] = true
  end
  return taken
end

---@param group Cluster
---@param at integer
---@return boolean
local function is_prose(group, at)
  return group.words[at] == "*" and group.shapes[1].words[at] ~= "*"
end

---@param draft Draft
---@param group Cluster
---@param skipped integer words of the shared start
---@return Form
local function new_form(draft, group, skipped)
  local lines = group.shapes --[[@as Tokens[] ]]
  local form = { parts = {}, words = {}, names = {}, started = skipped > 0, lines = { lines[1].line } }
  local taken, gaps = names_taken(draft, form.started), lines[1].gaps
  -- Plain words that vary at the end of the line are one text.
  local last = #group.words
  while last > skipped + 1 and gaps[last] == " " and is_prose(group, last) and is_prose(group, last - 1) do
    last = last - 1
  end
  for at = skipped + 1, last do
    local word, shared = group.words[at], at == skipped + 1 and form.started and #draft.start[#draft.start] or 0
    table.insert(form.parts, gaps[at]:sub(shared + 1))
    table.insert(form.parts, word == "*" and new_slot(lines, group.words, at, nil, taken) or word)
    form.words[#form.words + 1] = word ~= "*" and word or nil
    form.names[#form.names + 1] = not gaps[at]:find("[%[(<]$") and gaps[at + 1] ~= "=" and fields.snake(word) or nil
  end
  table.insert(form.parts, gaps[#group.words + 1])
  form.free = form.started and #form.words == 0 and #form.parts == 3 and form.parts[1] .. form.parts[3] == ""
  return form
end

---The name before an equals sign is never a variable, and one before a colon is only if it has many values.
---@param group Cluster
---@param at integer
---@return integer
local function most_alternatives(group, at)
  local gap = (group.shapes[1] --[[@as Tokens]]).gaps[at + 1]
  return gap:find("^ ?=%f[^=]") and math.maxinteger or gap:find("^:") and MOST_KEYS or 0
end

---@param draft Draft
---@param form Form
---@return RulePattern
local function pattern_of(draft, form)
  form.pattern = form.pattern or template(forms.source(forms.all_parts(draft, form)))
  return form.pattern
end

---@param draft Draft
---@param line string
---@return Form? form the first that takes the line
---@return table? fields as written
---@return integer? index
function forms.match(draft, line)
  for i, form in ipairs(draft.forms) do
    local found = pattern_of(draft, form):split(line)
    if found then
      return form, found, i
    end
  end
  return draft.rest, draft.rest and pattern_of(draft, draft.rest):split(line), nil
end

---A form goes ahead of any that would take its lines, unless that one has the same words and so is as good.
---@param draft Draft
---@param form Form
local function place(draft, form)
  local earlier, _, index = forms.match(draft, form.lines[1])
  local same = earlier and index and table.concat(earlier.words, " ") == table.concat(form.words, " ")
  if not same and not (form.free and draft.forms[1]) then
    table.insert(draft.forms, index or #draft.forms + 1, form)
  end
end

---Whether a form would take the line with several of its words run together in a field that is not the last.
---@param draft Draft
---@param line Tokens
---@return boolean
local function misread(draft, line)
  local form, found, index = forms.match(draft, line.line)
  local slots = index and forms.slots(assert(form).parts) or {}
  for i = 1, #slots - 1 do
    if assert(found)[slots[i].name]:find("%s") and not slots[i].type and not slots[i].values[1]:find("%s") then
      return true
    end
  end
  return false
end

---Gives each form the lines that it really takes, and its fields the types of what they then hold.
---@param draft Draft
---@param lines Tokens[]
local function settle(draft, lines)
  local all, slots, kept = { table.unpack(draft.forms) }, {}, {}
  all[#all + 1] = draft.rest
  for _, form in ipairs(all) do
    form.lines, form.slots = {}, forms.slots(forms.all_parts(draft, form))
    for _, slot in ipairs(form.slots) do
      slots[slot], slot.values = true, {}
    end
  end
  for _, line in ipairs(lines) do
    local form, found = forms.match(draft, line.line)
    if form and found then
      table.insert(form.lines, line.line)
      for _, slot in ipairs(form.slots) do
        table.insert(slot.values, found[slot.name])
      end
    end
  end
  for slot in pairs(slots) do
    slot.type, slot.nulls = fields.guess_type(slot.values, slot.name)
  end
  for _, form in ipairs(all) do
    form.pattern, kept[#kept + 1] = nil, form.lines[1] and form ~= draft.rest and form or nil
  end
  draft.forms = kept
end

---Names each form by its first word and, where others have that too, by a word that sets it apart.
---@param all Form[]
local function name_kinds(all)
  local families = {}
  for _, form in ipairs(all) do
    form.kind = form.names[1] or "event"
    local family = families[form.kind] or { size = 0, uses = {} }
    families[form.kind], family.size = family, family.size + 1
    for name in pairs(fields.set(table.concat(form.names, " "))) do
      family.uses[name] = (family.uses[name] or 0) + 1
    end
  end
  for _, form in ipairs(all) do
    local family, rarest = families[form.kind], form.names[1]
    for _, name in ipairs(form.names) do
      rarest = family.uses[name] < family.uses[rarest] and name or rarest
    end
    form.kind = rarest and rarest ~= form.kind and form.kind .. "_" .. rarest or form.kind
  end
end

---@param draft Draft
---@return Form
local function catch_all(draft)
  local message = { name = forms.unique("message", names_taken(draft, true)), values = {}, nulls = {} }
  return { kind = "other", parts = { message }, words = {}, started = true, lines = {} }
end

---@param lines Tokens[] each with some text
---@param share_start boolean
---@return Draft
function forms.draft(lines, share_start)
  local found, started, draft = share_start and start.find(lines), {}, { start = {}, forms = {} }
  for _, line in ipairs(lines) do
    line.started = found and start.adopt(found, line)
    line.frame = (line.started and "+" or "-") .. table.concat(line.gaps, "\0")
    started[#started + 1] = line.started and line or nil
  end
  if found and started[1] then
    draft.start = start_parts(found, started)
    draft.rest = catch_all(draft)
  end
  -- What is seen only once says little of which words vary, unless the sample is tiny.
  local least = draft.rest and math.max(LEAST_SHARE * #lines, math.min(2, #lines / 20)) or 0
  for _, group in ipairs(drain.groups(lines, most_alternatives)) do
    local first = group.shapes[1] --[[@as Tokens]]
    if #draft.forms < MOST_FORMS and (group.count >= least or misread(draft, first)) then
      place(draft, new_form(draft, group, first.started and found and #found.words or 0))
    end
  end
  settle(draft, lines)
  if not draft.forms[1] and not (draft.rest and draft.rest.lines[1]) then
    draft.start = {}
    draft.rest = catch_all(draft)
  end
  -- A type can change where its field ends, and so which lines a form takes.
  settle(draft, lines)
  name_kinds(draft.forms)
  return draft
end

return forms
