-- How well a file's first lines fit a format's patterns, for formats that have no test of their own.
local layouts = require "engine.layout"
local types = require "script.types"

local evidence = {}

local SAMPLE_LINES, HOPELESS_AFTER, TELLING_WEIGHT, LONGEST_TRIED = 40, 12, 8, 8192

---Whether the pattern matches with every typed field converting, which is more than reading asks.
---@param line Line
---@param text string
---@return boolean
local function fits(line, text)
  local fields = line.pattern:split(text)
  for name, value in pairs(fields or {}) do
    local field_type = line.types[name] and types.parse(line.types[name], line.place) or line.pattern.types[name]
    local lenient = not field_type or not field_type.native or field_type.nulls or line.null or line.fields[name]
    if not lenient and not select(2, field_type.native:convert(value)) then
      return false
    end
  end
  return fields ~= nil
end

---@param head string
---@param at integer
---@return string line less its ending
---@return integer next
local function line_at(head, at)
  local stop = head:find("\n", at, true) or #head + 1
  at = head:find("[^\0]", at) or at
  return head:sub(at, math.min(stop - (head:byte(stop - 1) == 13 and 2 or 1), at + LONGEST_TRIED)), stop + 1
end

---The share of the first lines that fit, and the most telling pattern among those that they fit.
---@param lines Line[]
---@param head string
---@return number share
---@return integer weight
local function sample_lines(lines, head)
  local tried, fitted, weight, at = 0, 0, 0, 1
  while at <= #head and tried < (fitted == 0 and HOPELESS_AFTER or SAMPLE_LINES) do
    local text
    text, at = line_at(head, at)
    for _, line in ipairs(text:find("%S") and lines or {}) do
      if fits(line, text) then
        fitted, weight = fitted + 1, math.max(weight, line.pattern.weight)
        break
      end
    end
    tried = tried + (text:find("%S") and 1 or 0)
  end
  return fitted / math.max(tried, 1), weight
end

---Whether some line of the whole head fits, looking only where the pattern's longest literal is.
---@param line Line
---@param head string
---@return boolean
local function occurs(line, head)
  local longest = ""
  for _, literal in ipairs(line.pattern.literals) do
    longest = #literal > #longest and literal or longest
  end
  local found = head:find(longest, 1, true)
  while found and found <= #head do
    local start = found
    while start > 1 and head:byte(start - 1) ~= 10 do
      start = start - 1
    end
    local text, after = line_at(head, start)
    if fits(line, text) then
      return true
    end
    found = head:find(longest, after, true)
  end
  return false
end

local speaking = setmetatable({}, { __mode = "k" })

---The lines that can speak for a format, in its own order and with the most telling first.
---@param format Rule
---@return Line[] in_order
---@return Line[] by_weight
---@return Layout
local function speaking_lines(format)
  if not speaking[format] then
    local layout, lines = layouts.new(format), {}
    for _, line in ipairs(layout.lines) do
      local is_used = line.kind or line.action or line.into
      lines[#lines + 1] = is_used and (line.starts or not line.block) and line or nil
    end
    local by_weight = table.move(lines, 1, #lines, 1, {})
    table.sort(by_weight, function(a, b)
      return a.pattern:prepare().weight > b.pattern:prepare().weight
    end)
    speaking[format] = { lines, by_weight, layout }
  end
  return speaking[format][1], speaking[format][2], speaking[format][3]
end

---@param format Rule
---@param head string
---@return number? weight
---@return string why
---@return boolean? faint only a few lines fit, and they say little
function evidence.weigh(format, head)
  local in_order, lines, layout = speaking_lines(format)
  local share, weight = sample_lines(in_order, head)
  local why = ("%d%% of the first lines fit"):format(math.floor(share * 100))
  -- A last line that takes whatever the telling ones leave must not claim every log.
  if share >= 0.5 and (weight >= TELLING_WEIGHT or not format.site or lines[1].pattern.weight < TELLING_WEIGHT) then
    return weight + share, why
  end
  for _, line in ipairs(layout.every_line and #layout.starts == 0 and {} or lines) do
    local telling = line.pattern:prepare().weight >= TELLING_WEIGHT
    if (telling or format.site and line.pattern.literals[1]) and occurs(line, head) then
      return line.pattern.weight, "a line near the start fits " .. line.place, not telling and not format.asked
    end
  end
  return nil, why
end

---@param format Rule
---@param head string
---@return boolean
function evidence.all_fit(format, head)
  return sample_lines((speaking_lines(format)), head) == 1
end

return evidence
