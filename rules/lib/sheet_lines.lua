-- The lines that read a table, once lib/sheet.lua has found its separator and headings.
local merged = require "merged"
local prompt = require "prompt"
local usual = require "usual"

local sheet_lines = {}

---@param text string
---@return RulePattern
local function exactly(text)
  return template(text:gsub("[{}]", "%0%0") .. "{$}")
end

---A line that takes nothing, and says how to leave out a row of totals.
---@param label string that row's first cell
---@param style table
---@return table line
local function totals_line(label, style)
  local advice = "this may be a row of totals; to leave it out, add --where '`%s` ~= \"%s\"'"
  local function point_out()
    warn(advice:format(style.columns[1], label))
    return false
  end
  return line { regex('^"?' .. label .. '"?\\Q' .. style.separator), when = point_out }
end

local function warn_of_one_cell(_head)
  warn("a line with no separator is read as a row that has only its first cell", _head)
end

---@param header SheetHeader
---@param least integer how many cells a row needs, unless the table's style asks for more
---@param action? function
---@return table line
local function row_line(header, least, action)
  return line { "row", delimited(merged({ least = least }, header.style)), action, number = header.number }
end

---@param header SheetHeader
---@return table
function sheet_lines.layout(header)
  local style, layout = header.style, {}
  local function add(item)
    table.insert(layout, item or nil)
  end
  local wide = #style.columns > 1
  local filler = (style.separator .. (wide and style.quote or "")):gsub("%p", "%%%0")
  local is_prompt = ('matches(_head, "^%s")'):format(prompt.REGEX)
  add(line { "{:[ \t" .. filler .. "]*}{$}" })
  add(wide and header.text and line { exactly(header.text) }) -- files that were joined repeat their headings
  add(header.totals and line { exactly(header.totals) })
  add(header.total_label and style.columns[1] and totals_line(header.total_label, style))
  -- A command may hold the separator. The template spares other rows the regex.
  add(line { "{:[^@" .. filler .. "]}@", prompt.fail, when = is_prompt })
  add(wide and row_line(header, 2))
  add(line { regex("^(?:" .. prompt.REGEX .. "|[$#] (?![-\\d]))"), prompt.fail })
  add(line { regex [[^(?:\(\d+ rows?\)|```\w*) *$]] }) -- psql's last line, and Markdown's fence
  add(row_line(header, 0, wide and warn_of_one_cell or nil))
  return usual.apply(layout, header)
end

return sheet_lines
