-- For formats whose input names its own fields: which of those is the time, and which makes a good first table.
local usual = {}

-- In order of preference, in lower case and with no punctuation.
local TIMES = "time timestamp ts t datetime date realtimetimestamp eventtime asctime timelocal created createdat"
local GROUPS = "level lvl loglevel levelname severity severitytext priority status state event type service app user"

local WORDED_DATES = { "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y" }
local SAMPLE_LINES, LEAST_EPOCH = 20, 1e8

---@alias Samples table<string, any[]> by field, the values that the first records have

---@class Usual
---@field time? string an expression
---@field unclear? string why there is none
---@field group? string an expression

---@param name string
---@return string expression
local function quoted(name)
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

---The layout of dates such as 31.01.2027 or 1/31/2027 9:30 AM, and whether the values prove its order.
---@param values any[]
---@return string? layout
---@return boolean? certain
local function local_layout(values)
  local _, mark, year, clock = tostring(values[1]):match("^(%d%d?)([./-])%d%d?%2(%d%d%d?%d?)(.*)")
  if not mark then
    for _, layout in ipairs(WORDED_DATES) do
      if convert("time " .. layout, values[1]) then
        return layout, true
      end
    end
    return nil
  end
  local day_first, month_first = mark == ".", false
  for _, value in ipairs(values) do
    local first, second = tostring(value):match("^(%d+)%p(%d+)")
    day_first, month_first = day_first or (tonumber(first) or 0) > 12, month_first or (tonumber(second) or 0) > 12
  end
  clock = clock
    :gsub("%d+:%d+", clock:find("[AP]M$") and "%%I:%%M" or "%%H:%%M", 1)
    :gsub(":[%d.]+", ":%%S")
    :gsub(" [AP]M$", " %%p")
  local layout = (month_first and "%m/%d/" or "%d/%m/"):gsub("/", mark) .. (#year == 4 and "%Y" or "%y") .. clock
  return not clock:find('[%d"\\]') and convert("time " .. layout, values[1]) and layout or nil, day_first ~= month_first
end

---Makes the field the time if its values are times. Only one that is named as a time may hold a count since 1970.
---@param found Usual
---@param expression string
---@param values any[]
---@param named boolean
local function try_time(found, expression, values, named)
  local count = tonumber(values[1])
  if count or type(values[1]) ~= "string" then
    found.time = named and count and count >= LEAST_EPOCH and expression or nil
  elseif convert("time", values[1]) then
    found.time = expression
  elseif named or values[1]:find("^%d+%p%d+%p%d%d%d%d") then
    local layout, certain = local_layout(values)
    local call = layout and ('time(%s, "%s")'):format(expression, layout)
    found.time = certain and call or nil
    found.unclear = found.unclear
      or call
        and ("the day or the month may come first in `%s`; if the day does, add --time-field '%s'"):format(
          values[1],
          call
        )
  end
end

---@param names string[]
---@param samples Samples
---@return Usual
function usual.find(names, samples)
  local found, usable = {}, {}
  for _, name in ipairs(names) do
    usable[#usable + 1] = samples[name] and name:find("^[^`]+$") and name or nil
  end
  local day, clock = table.unpack(among(usable, "date time"))
  if clock and tostring(samples[clock][1]):find("^%d%d?:%d%d") then
    local joined = {}
    for i, value in ipairs(samples[day]) do
      joined[i] = tostring(value) .. " " .. samples[clock][1]
    end
    try_time(found, quoted(day) .. ' .. " " .. ' .. quoted(clock), joined, true)
  end
  for _, candidates in ipairs { among(usable, TIMES), usable } do
    for _, name in ipairs(candidates) do
      if not found.time and not found.unclear then
        try_time(found, quoted(name), samples[name], candidates ~= usable)
      end
    end
  end
  local group = among(usable, GROUPS)[1]
  return { time = found.time, unclear = not found.time and found.unclear or nil, group = group and quoted(group) }
end

---@param samples Samples
---@param name string
---@param value any
function usual.add_sample(samples, name, value)
  if value ~= nil and value ~= null and value ~= "" and type(value) ~= "table" then
    samples[name] = samples[name] or {}
    table.insert(samples[name], value)
  end
end

---What is usual in the first lines of a head, as a pattern takes them apart.
---@param head string
---@param pattern RulePattern
---@return Usual
function usual.in_lines(head, pattern)
  local samples, tried = {}, 0
  for text in head:gmatch("[^\r\n\0]+") do
    for name, value in pairs(pattern:match(text) or {}) do
      usual.add_sample(samples, name, value)
    end
    tried = tried + 1
    if tried == SAMPLE_LINES then
      break
    end
  end
  return usual.find(sorted_keys(samples), samples)
end

---Gives a layout its time and its own table.
---@param layout table
---@param found Usual
---@return table layout
function usual.apply(layout, found)
  local function refuse_time()
    refuse(found.unclear)
  end
  layout.time = options.time_field or found.time or found.unclear and refuse_time or "nil"
  layout.top = found.group and { by = found.group }
  return layout
end

return usual
