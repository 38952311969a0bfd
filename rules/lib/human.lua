-- Values as people read them.
local human = {}

---@param digits string
---@return string
local function grouped(digits)
  local sign, whole, rest = digits:match("^(%-?)(%d+)(.*)$")
  return #whole < 5 and digits or sign .. whole:reverse():gsub("(%d%d%d)", "%1,"):reverse():gsub("^,", "") .. rest
end

---Three significant digits, but never fewer than the whole part has.
---@param value number
---@return string
function human.number(value)
  local size = value < 0 and -value or value
  local whole = math.type(value) == "integer" and encode.value(value, "plain")
    or (size >= 99.95 and size < 1e18 or value == 0) and ("%.0f"):format(value + 0.0)
  if whole then
    return #whole < 5 and whole or grouped(whole)
  end
  return (size < 1e-4 or size >= 1e18) and ("%.3g"):format(value) or ("%#.3g"):format(value)
end

local SIZE_UNITS = { "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" }

---@param bytes number
---@return string
function human.bytes(bytes)
  local unit = "B"
  for i = 1, #SIZE_UNITS do
    if -1023.5 < bytes and bytes < 1023.5 then
      break
    end
    bytes, unit = bytes / 1024, SIZE_UNITS[i]
  end
  return human.number(bytes) .. " " .. unit
end

---@param seconds number
---@return string
function human.seconds(seconds)
  local size, sign = math.abs(seconds), seconds < 0 and "-" or ""
  if size == 0 then
    return "0 s"
  elseif size < 0.9995e-6 then
    return human.number(seconds * 1e9) .. " ns"
  elseif size < 0.9995e-3 then
    return human.number(seconds * 1e6) .. " us"
  elseif size < 0.9995 then
    return human.number(seconds * 1e3) .. " ms"
  elseif size < 59.95 then
    return human.number(seconds) .. " s"
  elseif size < 3599.5 then
    return ("%s%.0fm%02.0fs"):format(sign, (size + 0.5) // 60, (size + 0.5) % 60 // 1)
  elseif size < 100 * 3600 - 30 then
    return ("%s%.0fh%02.0fm"):format(sign, (size + 30) // 3600, (size + 30) % 3600 // 60)
  end
  return human.number(seconds / 3600) .. " h"
end

local UNITS = {
  bytes = human.bytes,
  seconds = human.seconds,
  kibibytes = function(value)
    return human.bytes(value * 1024)
  end,
  time = function(value)
    return math.abs(value) < 1e12 and date("%Y-%m-%d %H:%M:%S", value) or human.number(value)
  end,
  percent = function(value)
    return ("%.1f%%"):format(value)
  end,
  ratio = function(value)
    return ("%.1f%%"):format(value * 100)
  end,
  id = function(value)
    return encode.value(value, "plain")
  end,
}

---Any value as text, which may still hold control characters. Null is a dash.
---@param value any
---@param unit? string
---@return string
function human.value(value, unit)
  local sort = type(value)
  if sort == "string" then
    return value
  elseif value == nil or value == null then
    return "-"
  elseif sort == "number" then
    return value - value == 0 and (UNITS[unit] or human.number)(value) or "-"
  elseif sort == "boolean" then
    return value and "yes" or "no"
  elseif sort ~= "table" then
    return tostring(value)
  end
  local parts = {}
  for i, item in ipairs(value) do
    parts[i] = human.value(item, unit)
  end
  for _, key in ipairs(sorted_keys(value)) do
    parts[#parts + 1] = key .. "=" .. human.value(value[key], unit)
  end
  return #parts > 0 and table.concat(parts, ", ") or "none"
end

---@param count integer
---@param noun string
---@return string
function human.counted(count, noun)
  return ("%s %s%s"):format(human.number(count), noun, count == 1 and "" or "s")
end

---The columns that a text takes on a terminal.
---@param text string valid UTF-8
---@return integer
function human.width(text)
  if utf8.len(text) == #text then
    return #text
  end
  local width = 0
  for _, character in utf8.codes(text) do
    width = width + encode.character_width(character)
  end
  return width
end

return human
