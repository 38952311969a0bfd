-- Guesses a field's type from its values, and its name from the words around it.
local fields = {}

---@param text string
---@return table<string, boolean>
function fields.set(text)
  local set = {}
  for word in text:gmatch("%S+") do
    set[word] = true
  end
  return set
end

local FILLERS = fields.set [[a an the of to from on at by with is was are were be been has have no it its this that
  after before into via than due]]
-- Words of Lua and of expressions.
fields.RESERVED = fields.set [[and as break do else elseif end false for function goto if in local nil not or repeat
  return self then true until while]]

fields.NULLS = fields.set "- -- ? <none> N/A n/a NA none None (null) null NULL unknown Unknown"
local IDENTIFIERS = fields.set "id pid uid gid tid port code status job jobid rc signal errno session process version"
local UNITS = {
  ms = { "duration", unit = "1ms" },
  us = { "duration", unit = "1us" },
  ns = { "duration", unit = "1ns" },
  kb = { "size", unit = "1K" },
  mb = { "size", unit = "1M" },
  gb = { "size", unit = "1G" },
  s = "duration",
  bytes = "size",
}
UNITS.msec, UNITS.usec, UNITS.kib, UNITS.mib = UNITS.ms, UNITS.us, UNITS.kb, UNITS.mb
UNITS.sec, UNITS.secs, UNITS.seconds = "duration", "duration", "duration"

local LAYOUTS = {}
for _, day in ipairs {
  "%m/%d/%Y",
  "%d/%m/%Y",
  "%m/%d/%y",
  "%d/%m/%y",
  "%d.%m.%Y",
  "%d-%b-%Y",
  "%d-%m-%Y",
  "%m-%d",
  "%m/%d",
} do
  table.move({ "time " .. day .. " %H:%M:%S", "time " .. day .. " %H:%M" }, 1, 2, #LAYOUTS + 1, LAYOUTS)
end

-- In the order that they are tried: a type, and a Lua pattern that keeps it from claiming too much.
local GUESSES = {
  { "time", "^1%d%d%d%d%d%d%d%d%d%f[^%d]" },
  { "time", "%d[ T:]%d+:%d" },
  { "time", "^%d%d%d%d%-%d%d%-%d%d$" },
  { "int", "^%-?%d+$" },
  { "number", "^%-?%d+%.?%d*$" },
  { "size", "^[%d.]+ ?[kKMGTPbB]" },
  { "duration", "^[%d.]+ ?[%a\194]" },
  { "duration", "^[%d+-]+:%d%d" },
}

---@param values string[]
---@param field_type string
---@param look string
---@param tolerance number the share of the values that may be something else
---@return boolean
local function all_are(values, field_type, look, tolerance)
  local misfits = 0
  for _, value in ipairs(values) do
    local fits = (value:find(look) or value == "0" and field_type ~= "time") and convert(field_type, value) ~= nil
    misfits = misfits + (fits and 0 or 1)
    if misfits > tolerance * #values then
      return false
    end
  end
  return #values > 0
end

---@param values string[]
---@return string?
local function type_of(values)
  for _, guess in ipairs(GUESSES) do
    if all_are(values, guess[1], guess[2], guess[1] == "time" and 0.1 or 0) then
      return guess[1]
    end
  end
  for _, layout in ipairs(LAYOUTS) do
    if all_are(values, layout, "%d:%d", 0) then
      return layout
    end
  end
  return nil
end

---@param values string[]
---@param name string
---@return string|table|nil type nil for text
---@return string[] nulls the spellings of null among the values of a typed field
function fields.guess_type(values, name)
  local proper, nulls, padded = {}, {}, false
  for _, written in ipairs(values) do
    local value = written:match("^[ \t]*(.*)")
    nulls[value], proper[#proper + 1] = fields.NULLS[value], not fields.NULLS[value] and value or nil
    padded = padded or value:find("^0%d+$") ~= nil
  end
  local found, ending = type_of(proper), name:match("(%a*)%d*$")
  if found == "time" and (IDENTIFIERS[ending] or UNITS[ending]) and tonumber(proper[1]) then
    found = "int"
  end
  if found == "int" or found == "number" then
    found = not padded and (UNITS[ending] or found == "int" and IDENTIFIERS[ending] and "id" or found) or nil
  end
  return found, found and sorted_keys(nulls) or {}
end

---`JobId` and `job-id` as `job_id`; nil if that leaves no name.
---@param word? string
---@param label? boolean the log gives it as a name, so even a little word will do
---@return string?
function fields.snake(word, label)
  local name = word and word ~= "*" and word:gsub("(%l)(%u)", "%1_%2"):lower():gsub("[^a-z0-9]+", "_"):match("%l.*%w")
  if label then
    return name and (fields.RESERVED[name] and name .. "_" or name) or nil
  end
  return name and not FILLERS[name] and not fields.RESERVED[name] and name or nil
end

local LOOKS = {
  { "^%d+%.%d+%.%d+%.%d+", "address" },
  { "^%a+://", "url" },
  { "^%.?/", "path" },
  { "^[%w._-]+@", "account" },
  { "^v?%d+[.:][%w.]*[.~+-]%w", "version" },
}
local AFTER = { on = "host", from = "source", to = "target", by = "user", as = "name", ["for"] = "name" }
local STATES = fields.set "ok failed success failure error done started stopped finished completed accepted up down"

---A label such as `Files sent:` that opens its line, or else the one word before a colon or an equals sign.
---@param line Tokens
---@param words string[]
---@param at integer
---@return string?
local function label_of(line, words, at)
  if at == 1 or not line.gaps[at]:find("^ ?[:=]") or line.gaps[at]:find("==") then
    return nil
  end
  local label = at <= 4 and line.gaps[at]:find(":") and table.concat(words, " ", 1, at - 1)
  local plain = label and not label:find("*", 1, true) and not table.concat(line.gaps, "", 1, at - 1):find("%S")
  local vague = words[at - 1] == "time" and line.gaps[at - 1] == " " and words[at - 2]
  return fields.snake(plain and label or vague and vague .. " time" or words[at - 1], true)
end

---@param line Tokens one of the group's
---@param words string[] the group's
---@param at integer
---@return string
function fields.guess_name(line, words, at)
  local text, gap, after = line.texts[at], line.gaps[at], line.gaps[at + 1]
  local sort, label = (type_of { text } or ""):match("^%a*"), label_of(line, words, at)
  local before = gap:find("^ ?[\"'(<]?$") and words[at - 1] or nil
  local counted = sort == "int" and after == " " and (words[at + 1] or ""):match("^%l%l+[sd]$")
  local name = at == line.stamp and not label and "time"
    or label
    or gap:find("%[$") and after:find("^%]") and (sort == "int" and "pid" or sort == "number" and at == 1 and "uptime")
    or not IDENTIFIERS[(before or ""):lower()] and fields.snake(counted or nil)
    or fields.snake(before)
    or after:find("^%%") and "percent"
    or (sort == "size" or sort == "duration" or sort == "time") and sort
    or STATES[text:lower()] and "state"
  for _, look in ipairs(LOOKS) do
    name = name or sort == "" and text:find(look[1]) and look[2]
  end
  return name or sort == "" and (AFTER[before] or at == #words and line.tail and "message" or "name") or "number"
end

return fields
