-- Tables as programs, spreadsheets and people save them: finding the separator, the headings and any row of totals.
local usual = require "usual"

local sheet = {}

---@class Dialect
---@field separators string[] those that it may have
---@field quote? string
---@field escapes? boolean

---@class SheetRow
---@field cells string[]
---@field filled integer how many cells are not blank
---@field text string
---@field line integer
---@field stop integer the byte that ends it

---@class SheetSplit the first rows, as one separator splits them
---@field separator string
---@field rows SheetRow[] less the blank ones
---@field width integer the commonest number of cells
---@field heading integer which of the rows has the headings
---@field share number of the rows that have that width

local TOTALS = { total = true, totals = true, sum = true, ["grand total"] = true }
local SAMPLE_ROWS, MOST_TITLES = 40, 12

---@param text string
---@return string
local function trimmed(text)
  return text:match("^%s*(.*%S)") or ""
end

---The first rows that are not blank. One whose quote is open takes in the next line.
---@param head string
---@param style table for `delimited`
---@param most integer
---@return SheetRow[]
local function first_rows(head, style, most)
  local pattern, rows, line, start, first_line = delimited(style), {}, 0, 1, 1
  for stop in head:gmatch("()\n") do
    line = line + 1
    local text = head:sub(start, stop - 1):gsub("\r$", "")
    local cells, filled = pattern:match(text), 0
    for _, cell in ipairs(cells or {}) do
      filled = filled + (cell:find("%S") and 1 or 0)
    end
    if filled > 0 and not (line == 1 and text:find('^"?[sS][eE][pP]=."?$')) then
      rows[#rows + 1] = { cells = cells, filled = filled, text = text, line = first_line, stop = stop }
    end
    if cells then
      start, first_line = stop + 1, line + 1
    end
    if #rows == most or line - first_line > 200 then
      break
    end
  end
  return rows
end

---@param cell string
---@return boolean
local function is_figure(cell)
  return cell:find("^%s*[-+]?%d[%d%s.,:/TZ+-]*$") ~= nil
end

---@param row SheetRow
---@return integer
local function figures_in(row)
  local count = 0
  for _, cell in ipairs(row.cells) do
    count = count + (is_figure(cell) and 1 or 0)
  end
  return count
end

---The headings are in the first row, unless that is a title: a row much emptier than one of words soon after it.
---@param rows SheetRow[]
---@param width integer
---@return integer
local function heading_row(rows, width)
  local fullest = 0
  for i = 1, math.min(#rows, MOST_TITLES) do
    local row = rows[i]
    local narrow = #row.cells < width
    local sparse = row.filled * 2 <= width and not (width == 2 and not row.cells[1]:find("%S"))
    if not narrow and (not sparse or row.filled > 1 and rows[i + 1] and rows[i + 1].filled <= row.filled) then
      local wordy = figures_in(row) == 0 or fullest == 1 and not is_figure(row.cells[1])
      return wordy and row.filled > fullest and i or 1
    end
    fullest = math.max(fullest, row.filled)
  end
  return 1
end

---@param head string
---@param separator string
---@param dialect Dialect
---@return SheetSplit
local function read_with(head, separator, dialect)
  local style = { separator = separator, quote = dialect.quote, escapes = dialect.escapes }
  local rows, counts, width = first_rows(head, style, SAMPLE_ROWS + (options.header_line or 0)), {}, 1
  for _, row in ipairs(rows) do
    counts[#row.cells] = (counts[#row.cells] or 0) + 1
    width = counts[#row.cells] >= (counts[width] or 0) and #row.cells or width
  end
  local short_rows = rows[1] and #rows[1].cells > 1 -- under wider headings, which is better than no split at all
  local share = width > 1 and counts[width] / #rows or short_rows and 0.01 or 0
  return { separator = separator, rows = rows, width = width, heading = heading_row(rows, width), share = share }
end

---A head whose every line ends in a newline, without the last one if that is cut short.
---@param head string
---@param file File
---@return string
---@return boolean lone_cr whether its lines end in CR alone
local function whole_lines(head, file)
  local lone_cr = head:find("^[^\r\n]*\r[^\n]") ~= nil
  head = lone_cr and head:gsub("\r", "\n") or head
  return file.long and head or head .. "\n", lone_cr
end

---The separator that splits the first rows most evenly, and then into the most columns.
---@param head string
---@param dialect Dialect
---@return SheetSplit best
---@return SheetSplit? rival one that does just as well
local function best_reading(head, dialect)
  local named = #dialect.separators > 1 and head:match('^"?[sS][eE][pP]=([^\r\n])"?\r?\n')
  local separators = named and { named } or dialect.separators
  local best, rival = read_with(head, separators[1], dialect), nil
  for i = 2, #separators do
    local reading = head:find(separators[i], 1, true) and read_with(head, separators[i], dialect)
    local level = reading and reading.share == best.share
    if reading and (reading.share > best.share or level and reading.width > best.width) then
      best, rival = reading, nil
    elseif reading and level and reading.width == best.width and best.width > 1 then
      rival = reading
    end
  end
  return best, rival
end

---People often type a space after each separator. If every row has them, they are part of it.
---@param reading SheetSplit
---@param head string
---@param dialect Dialect
---@return SheetSplit?
local function with_spaces(reading, head, dialect)
  local wider, heading = reading.separator .. " ", reading.rows[reading.heading]
  if not dialect.quote or options.delimiter or not heading.text:find(wider, 1, true) then
    return nil
  end
  local spaced = read_with(head, wider, dialect)
  return spaced.share == 1 and spaced.width == #heading.cells and spaced or nil
end

---Whether a row reads as headings: short names that the rows below do not repeat.
---@param reading SheetSplit
---@return boolean
local function has_headings(reading)
  local rows = reading.rows
  local heading, next_row = rows[reading.heading], rows[reading.heading + 1]
  if not next_row or heading.filled < 2 or heading.text:find("^%d") or figures_in(heading) == heading.filled then
    return false
  end
  for i, cell in ipairs(heading.cells) do
    local name = trimmed(cell)
    local gap = name == "" and i > 1 and reading.separator == "\t" and next_row.cells[i] == "" and i < heading.filled
    local repeated = name ~= "" and next_row.cells[i] == cell and next_row.text ~= heading.text
    if
      repeated
      or gap
      or #name > 60
      or name:find("%d:%d%d")
      or name:find("[={}<>\0]")
      or select(2, name:gsub(" +", "")) > 5
    then
      return false
    end
  end
  -- Prose and source code have a space after each comma, or end their lines with a separator.
  local spaced = heading.text:find(reading.separator .. " ", 1, true)
  return not spaced or figures_in(next_row) > 0 and figures_in(heading) == 0
end

---Whether the head is of a table, judged by its text alone.
---@param head string
---@param file File
---@param dialect Dialect
---@return boolean
function sheet.fits(head, file, dialect)
  local reading = best_reading((whole_lines(head, file)), dialect)
  local body, even = #reading.rows - reading.heading + 1, 0
  for i = reading.heading, #reading.rows do
    even = even + (#reading.rows[i].cells == reading.width and 1 or 0)
  end
  return reading.width > 1
    and #reading.rows[reading.heading].cells == reading.width
    and even >= body * (body < 10 and 0.75 or 0.8)
    and body >= reading.heading
    and has_headings(reading)
end

---Names for the columns: trimmed, never blank and never the same.
---@param headings string[]
---@param body SheetRow[]
---@param whole boolean the body is all of the table
---@return (string|false)[] false for a column with nothing in it
local function column_names(headings, body, whole)
  local names, copies = {}, {}
  for i, heading in ipairs(headings) do
    local stem = trimmed(heading:gsub("\u{a0}", " "):gsub("%s*\n%s*", " ")):gsub('^"(.*)"$', "%1")
    local used = stem ~= "" or not whole
    for _, row in ipairs(used and {} or body) do
      used = used or row.cells[i] and row.cells[i]:find("%S")
    end
    stem = stem == "" and "column_" .. i or stem
    local name = stem
    while copies[name] do
      copies[stem] = copies[stem] + 1
      name = stem .. "_" .. copies[stem]
    end
    names[i], copies[name] = used and name or false, 1
  end
  return names
end

---Which of the rows is on the line that --header-line names; 0 if that says there are no headings.
---@param rows SheetRow[]
---@return integer?
local function chosen_heading(rows)
  for i, row in ipairs(options.header_line and rows or {}) do
    if row.line == options.header_line then
      return i
    end
  end
  return options.header_line == 0 and 0 or options.header_line and refuse("--header-line names a line with no headings")
end

---@class SheetHeader: Usual
---@field skip integer
---@field style table for `delimited`
---@field text? string the row of headings as written
---@field number string
---@field lone_cr boolean
---@field total_label? string the first cell of a last row that may add up the others
---@field totals? string that row as written, if it does

---@param text string the end of a file
---@param separator string
---@return string?
local function total_label(text, separator)
  local label, rest = text:sub(-1024):match('\n"?(%a[%a ]*:?)"?([^\n]*)[%s%p]*$')
  local is_total = label and TOTALS[label:lower():gsub(":", "")]
  return is_total and rest:sub(1, #separator) == separator and label or nil
end

---Whether the last row has the sum of the others in some column, to within its rounding.
---@param rows SheetRow[]
---@param first integer the first under the headings
---@return boolean
local function adds_up(rows, first)
  local plain, last = require("figures").plain, rows[#rows]
  for _, mark in ipairs { "point", "comma" } do
    for column, cell in ipairs(#rows > first and last.cells or {}) do
      local spelt, sum = plain(cell, mark) or "", 0
      for i = first, tonumber(spelt) and #rows - 1 or 0 do
        sum = sum + (tonumber(plain(rows[i].cells[column] or "", mark) or "") or 0.0)
      end
      local decimals = spelt:match("%.(%d+)")
      if sum ~= 0 and math.abs(sum - tonumber(spelt)) <= (decimals and 10 ^ -#decimals * (#rows - first) / 2 or 0) then
        return true
      end
    end
  end
  return false
end

---What the first rows say of the time, the first table and the spelling of numbers.
---@param columns (string|false)[]
---@param body SheetRow[]
---@param separator string
---@return SheetHeader
local function survey(columns, body, separator)
  local names, samples, cells = {}, {}, {}
  for i, name in ipairs(columns) do
    names[#names + 1] = name or nil
    for _, row in ipairs(name and body or {}) do
      usual.add_sample(samples, name --[[@as string]], row.cells[i])
      cells[#cells + 1] = row.cells[i] and row.cells[i]:find("%D") and row.cells[i] or nil
    end
  end
  local header = usual.find(names, samples) --[[@as SheetHeader]]
  header.number = require("figures").reader(cells, separator)
  return header
end

---@param head string
---@param file File
---@param dialect Dialect
---@return SheetHeader
function sheet.header(head, file, dialect)
  local lines, lone_cr = whole_lines(head, file)
  local reading, rival = best_reading(lines, dialect)
  if rival then
    refuse(
      ("both `%s` and `%s` split the rows evenly; choose with --delimiter"):format(reading.separator, rival.separator)
    )
  elseif not reading.rows[1] then
    refuse("no row of headings ends in the first 64 KiB; are there too many columns, or is a quote left open?")
  end
  local spaced = with_spaces(reading, lines, dialect)
  reading = spaced or reading
  local at = chosen_heading(reading.rows) or reading.heading
  local heading, body = reading.rows[at], { table.unpack(reading.rows, at + 1) }
  local headings = heading and heading.cells or {}
  for i = 1, heading and 0 or reading.width do
    headings[i] = ""
  end
  local columns = column_names(headings, body, not file.long and #reading.rows < SAMPLE_ROWS)
  local header = survey(columns, body, reading.separator:sub(1, 1))
  header.lone_cr, header.total_label = lone_cr, total_label(file.long and file.tail or lines, reading.separator)
  header.skip, header.text = heading and heading.stop or 0, heading and heading.text
  header.style = { separator = reading.separator, quote = dialect.quote, escapes = dialect.escapes }
  local all = header.total_label and not file.long and first_rows(lines, header.style, math.maxinteger)
  header.totals = all and adds_up(all, at + 1) and all[#all].text or nil
  header.style.columns, header.style.most, header.style.any_case = columns, #columns, true
  header.style.least = spaced and #columns or nil
  return header
end

return sheet
