-- Numbers as spreadsheets show them: 1,5 and 1.234,5 and 1,234.5 and 1 234,5 and 1'234.5.
local figures = {}

local OTHER_MARK = { ["."] = ",", [","] = "." }

---@param text string
---@param mark string the decimal mark
---@return string? plain the number as programs write it, if the text is one with that mark
local function read(text, mark)
  local sign, whole, fraction, exponent =
    text:match("^%s*([-+]?)([%d_" .. OTHER_MARK[mark] .. "]*)(%" .. mark .. "?%d*)(%S*)%s*$")
  if not sign or not (whole .. fraction):find("%d") or exponent ~= "" and not exponent:find("^[eE][-+]?%d+$") then
    return nil
  end
  local digits, groups = whole:gsub("%D", "")
  if groups > 0 then
    local shape = whole:gsub("%d", "0"):gsub("%D", ",")
    local in_threes = shape:gsub(",000", ""):find("^00?0?$") and shape:find(",000$") and not shape:find("0000")
    local in_lakhs = shape:gsub(",000$", "."):gsub(",00", ""):find("^00?%.$") and not shape:find("000.")
    if not in_threes and not in_lakhs or whole:find("^0") then
      return nil
    end
  end
  return sign .. digits .. fraction:gsub(",", ".") .. exponent
end

---What the text is with a decimal point, and with a decimal comma.
---@param text string
---@return string? with_point
---@return string? with_comma
local function readings(text)
  if not text:find("^%s*[-+]?[%d.,][%d.,' eE+\128-\255-]*$") then
    return nil, nil
  end
  text = text:gsub("\u{a0}", " "):gsub("\u{202f}", " "):gsub("\u{2019}", "'"):gsub("(%d)[ ']%f[%d]", "%1_")
  return read(text, "."), read(text, ",")
end

---How to read a table's numbers, judged by some of its cells.
---@param cells string[]
---@param separator string
---@return string expression for the `number` of a line
function figures.reader(cells, separator)
  local point, comma, dotted, spaced = false, false, false, false
  for _, cell in ipairs(cells) do
    local with_point, with_comma = readings(cell)
    point = point or with_point ~= nil and not with_comma
    comma = comma or with_comma ~= nil and not with_point and cell:find(",", 1, true) ~= nil
    dotted = dotted or with_point ~= nil and with_comma ~= nil and cell:find(".", 1, true) ~= nil
    spaced = spaced or (with_point or with_comma) ~= nil and cell:find("%d[^%d.,eE]+%d") ~= nil
  end
  local mark = options.decimal or point and not comma and "point"
  mark = mark or comma and not point and not (dotted and separator == ",") and "comma" or "unknown"
  local call = ('plain_number(_value, "%s", _file, _line)'):format(mark)
  local continental = mark == "comma" or mark == "unknown" and (separator == ";" or comma and not point)
  return (continental or spaced or options.decimal) and call
    or ('choose(contains(_value, ","), %s, _value)'):format(call)
end

---A cell as a plain number, or unchanged if it is no number. The mark settles cells like 1,234 that read both ways.
---@param text string
---@param mark "point"|"comma"|"unknown"
---@return string?
---@return string? problem
function figures.plain(text, mark)
  local with_point, with_comma = readings(text)
  if with_point and with_comma and with_point ~= with_comma and mark == "unknown" then
    local problem = "`%s` may be %s or %s; settle it with --decimal point or --decimal comma"
    return nil, problem:format(text, with_point, with_comma)
  end
  return mark == "comma" and with_comma or with_point or mark ~= "point" and with_comma or text
end

return figures
