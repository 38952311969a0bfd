local charts = require "charts"
local human = require "human"
local sections = require "sections"
local sparse = require "sparse"
local svg = require "svg"

local escaped = svg.escaped

local MOST_ROWS, LONGEST_CELL, SHORT_TEXT, ROWS_WORTH_FILTERING, FEW_COLUMNS = 500, 400, 36, 10, 6

-- The policy makes the browser itself refuse any request.
local HEAD = [[
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<title>%s</title>
<style>
%s</style>
</head>
<body>
<header><h1>%s</h1><p>%s</p></header>
<main>
]]
local TABLE = [[
<div class="scroll" tabindex="0" role="region" aria-label="%s"><table>
<thead><tr>%s</tr></thead>
<tbody>
]]
local HEADING = '<th scope="col"%s><button type="button">%s</button></th>'

---@param facts table[]
---@param write fun(...: string)
local function write_facts(facts, write)
  write('<dl class="facts">\n')
  for _, fact in ipairs(facts) do
    local value = sections.fact(fact)
    write(#value > 24 and '<div class="long">' or "<div>")
    write("<dt>", escaped(sections.label(fact)), "</dt><dd>", escaped(value), "</dd></div>\n")
  end
  write("</dl>\n")
end

---A cell of a quantity carries its exact value, which is what it sorts by.
---@param column Column
---@param class string
---@return fun(row: table): string
local function cells_of(column, class)
  return sections.cells(column, function(text, value)
    if #text > LONGEST_CELL and not options.verbose then
      local kept = text:sub(1, utf8.offset(text, 0, LONGEST_CELL) - 1)
      text = ("%s… (%s more)"):format(kept, human.bytes(#text - #kept))
    end
    local exact = type(value) == "number" and ' title="' .. encode.value(value, "plain") .. '"' or ""
    return "<td" .. class .. exact .. ">" .. escaped(text) .. "</td>"
  end)
end

---Whether a column has long texts, which a table wider than the page would squeeze into tall cells.
---@param item table
---@param column Column
---@return boolean
local function is_prose(item, column)
  for at = 1, math.min(#item.rows, MOST_ROWS) do
    if #sections.cell(item.rows[at], column) > SHORT_TEXT then
      return true
    end
  end
  return false
end

---Whether a column waits behind "All columns". In a wide table, empty ones would push the others out of sight.
---@param item table
---@param column Column
---@return boolean
local function is_detail(item, column)
  local crowds = #item.columns > FEW_COLUMNS and not column.key and not sparse.has_values(item.rows, column.name)
  return (column.detail or crowds) and not options.verbose
end

---@param item table
---@param column Column
---@return string attribute
local function class_of(item, column)
  local names = {
    sections.is_numeric(item, column) and "number"
      or column.unit == "time" and "time"
      or is_prose(item, column) and "prose"
      or nil,
  }
  names[#names + 1] = is_detail(item, column) and "detail" or nil
  return names[1] and (' class="%s"'):format(table.concat(names, " ")) or ""
end

---The controls, which the script reveals.
---@param count integer of the rows
---@param detailed boolean
---@return string
local function tools(count, detailed)
  return table.concat {
    '<div class="tools" hidden>',
    count > ROWS_WORTH_FILTERING and '<input type="search" placeholder="Filter rows" aria-label="Filter rows">' or "",
    detailed and '<label><input type="checkbox"> All columns</label>' or "",
    '<output aria-live="polite"></output></div>\n',
  }
end

---@param item table
---@param write fun(...: string)
local function write_table(item, write)
  local headings, columns, detailed = {}, {}, false
  for i, column in ipairs(item.columns) do
    local class = class_of(item, column)
    headings[i] = HEADING:format(class, escaped(sections.label(column)))
    columns[i], detailed = cells_of(column, class), detailed or is_detail(item, column)
  end
  local count, cells = options.limit and #item.rows or math.min(#item.rows, MOST_ROWS), {}
  write(
    tools(count, detailed),
    TABLE:format(escaped(encode.printable(item.title or item.name)), table.concat(headings))
  )
  for at = 1, count do
    for i = 1, #columns do
      cells[i] = columns[i](item.rows[at])
    end
    write("<tr>", table.concat(cells), "</tr>\n")
  end
  write("</tbody></table></div>\n")
  if item.total > count then
    local text = '<p class="more">The first %s of %s. Sorting and filtering see only these; --limit 0 gives all.</p>\n'
    write(text:format(human.number(count), human.counted(item.total, "row")))
  end
end

---@param text string
---@param class string
---@return string
local function paragraph(text, class)
  return ('<p class="%s">%s</p>\n'):format(class, escaped((text:gsub("[^\n]+", encode.printable))))
end

return output {
  about = "One page with charts and sortable tables, which needs nothing else and makes no request",
  extensions = "html htm",
  limit = MOST_ROWS,

  render = function(document, write)
    local title = escaped(encode.printable("moonsift " .. document.report))
    write(HEAD:format(title, asset "page.css", title, escaped(sections.input(document))))
    for _, section in ipairs(sections.of(document)) do
      if section.facts then
        write_facts(section.facts, write)
      elseif section.rows then
        local chart = charts.of(section)
        write("<section>", section.title and "<h2>" .. escaped(encode.printable(section.title)) .. "</h2>\n" or "\n")
        write(chart and svg.figure(chart) or "")
        write_table(section, write)
        write("</section>\n")
      else
        write(paragraph(section.text, section.is))
      end
    end
    for _, warning in ipairs(document.warnings) do
      write(paragraph(warning, "warning"))
    end
    write("</main>\n<script>\n", asset "page.js", "</script>\n</body>\n</html>\n")
  end,
}
