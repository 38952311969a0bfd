-- The start that nearly all lines of a log share: a time, perhaps a host, a process and a level.
local fields = require "draft.fields"

local start = {}

---@class Start
---@field words string[]
---@field gaps string[] before each word, and after the last
---@field names table<integer, string> where a field's place says what it is

local NEARLY_ALL = 0.9
local LEVELS = fields.set [[trace debug info notice warn warning error err fatal crit critical alert panic severe log
  detail hint statement context]]

---@param lines Tokens[]
---@param pick fun(line: Tokens): any
---@return any value that nearly all the lines give
local function usual(lines, pick)
  local counts = {}
  for _, line in ipairs(lines) do
    local value = pick(line)
    if value then
      counts[value] = (counts[value] or 0) + 1
      if counts[value] >= NEARLY_ALL * #lines then
        return value
      end
    end
  end
  return nil
end

---@param line Tokens
---@param at integer
---@return string? word
---@return string? name
local function role(line, at)
  local text, after_stamp = line.texts[at], line.stamp == at - 1
  if at == #line.words or not text then
    return nil
  elseif LEVELS[text:lower()] and (not text:find("%l") or line.gaps[at]:find("[%[<]$")) then
    return "*", "level"
  elseif after_stamp and text:find("^%u%u%u?T$") then
    return "*", "zone"
  elseif after_stamp and at == 2 and line.gaps[at] == " " and line.texts[1]:find("^%a%a%a +%d") then
    return "*", "host"
  end
  -- A plain word after the time begins the message.
  local plain = line.words[at] ~= "*" and line.gaps[at + 1]:find("^[ =]") and at > (line.stamp or 0)
  return not plain and line.words[at] or nil, nil
end

---@param lines Tokens[]
---@return Start?
function start.find(lines)
  local found = { words = {}, gaps = {}, names = {} }
  for at = 1, math.huge do
    local gap = usual(lines, function(line)
      return line.gaps[at]
    end)
    local word = gap and usual(lines, function(line)
      return (role(line, at))
    end)
    found.gaps[at] = word and gap
    if not word then
      break
    end
    found.words[at], found.names[at] =
      word, usual(lines, function(line)
        return (select(2, role(line, at)))
      end)
  end
  -- It ends where a new part of the line begins, and so never inside a pair or a quote.
  for length = #found.words, 0, -1 do
    found.gaps[length + 1] = usual(lines, function(line)
      return (line.gaps[length + 1] or ""):match("^[^%s=]*[ |;,] ?")
    end)
    if found.gaps[length + 1] or length == 0 then
      break
    end
    found.words[length] = nil
  end
  return table.concat(found.words):find("*", 1, true) and found or nil
end

---Whether the line has the start. If it does, its words there become the start's.
---@param found Start
---@param line Tokens
---@return boolean
function start.adopt(found, line)
  local length = #found.words
  for at = 1, length do
    if line.gaps[at] ~= found.gaps[at] or found.words[at] ~= "*" and found.words[at] ~= line.words[at] then
      return false
    end
  end
  if #line.words <= length or line.gaps[length + 1]:find(found.gaps[length + 1], 1, true) ~= 1 then
    return false
  end
  table.move(found.words, 1, length, 1, line.words)
  return true
end

return start
