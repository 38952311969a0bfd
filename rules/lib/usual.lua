-- For formats whose input names its own fields: which of those is the time, and which makes a good first table.
local usual = {}

-- In order of preference, in lower case and with no punctuation.
local TIMES = "time timestamp ts t datetime date realtimetimestamp eventtime asctime timelocal created createdat"
local GROUPS = "level lvl loglevel levelname severity severitytext priority status state"

---@param name string
---@return string expression
function usual.quoted(name)
  return "`" .. name .. "`"
end

---The names that are among the words, in the words' order.
---@param names string[]
---@param words string
---@return string[]
local function among(names, words)
  local by_word, found = {}, {}
  for _, name in ipairs(names) do
    local word = name:lower():gsub("[%p ]", "")
    by_word[word] = by_word[word] or name
  end
  for word in words:gmatch("%S+") do
    found[#found + 1] = by_word[word]
  end
  return found
end

---A small number is more likely a duration, and only a field named as a time may hold a count since 1970.
---@param value any
---@param may_count boolean
---@return boolean
local function is_time(value, may_count)
  local count = tonumber(value)
  if count then
    return may_count and count >= 1e8
  end
  return type(value) == "string" and convert("time", value) ~= nil
end

---@class Usual
---@field time? string an expression
---@field group? string an expression

---@param names string[] the fields that the first records have
---@param sample table<string, any> a value of each
---@return Usual
function usual.find(names, sample)
  local found, usable = {}, {}
  for _, name in ipairs(names) do
    usable[#usable + 1] = not name:find("`") and name ~= "" and name or nil
  end
  local named = among(usable, TIMES)
  for i, name in ipairs(table.move(usable, 1, #usable, #named + 1, { table.unpack(named) })) do
    found.time = found.time or is_time(sample[name], i <= #named) and usual.quoted(name) or nil
  end
  local group = among(usable, GROUPS)[1]
  found.group = group and usual.quoted(group)
  return found
end

---The same, from the first lines of a head that a pattern takes apart.
---@param head string
---@param pattern Pattern
---@return Usual
function usual.in_lines(head, pattern)
  local sample, tried = {}, 0
  for text in head:gmatch("[^\r\n\0]+") do
    for name, value in pairs(pattern:match(text) or {}) do
      sample[name] = sample[name] or value ~= null and value ~= "" and value or nil
    end
    tried = tried + 1
    if tried == 20 then
      break
    end
  end
  return usual.find(sorted_keys(sample), sample)
end

---Gives a layout its time and its own table.
---@param layout table
---@param found Usual
---@return table layout
function usual.apply(layout, found)
  layout.time = options.time_field or found.time or "nil"
  return layout
end

usual.time_field = { value = "EXPR", about = "the field or expression that gives a record's time" }

return usual
