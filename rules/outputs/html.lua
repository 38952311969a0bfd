local charts = require "charts"
local human = require "human"
local sections = require "sections"
local svg = require "svg"

local escaped = svg.escaped

local MOST_ROWS, LONGEST_CELL, SHORT_TEXT, ROWS_WORTH_FILTERING = 500, 400, 36, 10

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
---@param row table
---@param column Column
---@param class string
---@return string
local function cell(row, column, class)
  local value, text = row[column.name], sections.cell(row, column)
  if #text > LONGEST_CELL and not options.verbose then
    text = ("%s… (%s more)"):format(
      text:sub(1, utf8.offset(text, 0, LONGEST_CELL) - 1),
      human.bytes(#text - LONGEST_CELL)
    )
  end
  local exact = type(value) == "number" and (' title="%s"'):format(encode.value(value, "plain")) or ""
  return ("<td%s%s>%s</td>"):format(class, exact, escaped(text))
end

---Whether a column has long texts, which a table wider than the page would squeeze into tall cells.
---@param item table
---@param column Column
---@param count integer of the rows shown
---@return boolean
local function is_prose(item, column, count)
  for at = 1, math.min(count, MOST_ROWS) do
    if #sections.cell(item.rows[at], column) > SHORT_TEXT then
      return true
    end
  end
  return false
end

---@param item table
---@param write fun(...: string)
local function write_table(item, write)
  local columns, classes = sections.columns(item, true), {}
  local count, detailed = options.limit and #item.rows or math.min(#item.rows, MOST_ROWS), false
  for i, column in ipairs(columns) do
    local names = { sections.is_numeric(item, column) and "number" or column.unit == "time" and "time" or nil }
    names[1] = names[1] or is_prose(item, column, count) and "prose" or nil
    names[#names + 1] = column.detail and not options.verbose and "detail" or nil
    classes[i], detailed =
      names[1] and (' class="%s"'):format(table.concat(names, " ")) or "", detailed or names[#names] == "detail"
  end
  write('<div class="tools" hidden>')
  write(
    count > ROWS_WORTH_FILTERING and '<input type="search" placeholder="Filter rows" aria-label="Filter rows">' or ""
  )
  write(
    detailed and '<label><input type="checkbox"> All columns</label>' or "",
    '<output aria-live="polite"></output></div>\n'
  )
  write(
    '<div class="scroll" tabindex="0" role="region" aria-label="',
    escaped(encode.printable(item.title or item.name)),
    '">'
  )
  write("<table>\n<thead><tr>")
  for i, column in ipairs(columns) do
    write('<th scope="col"', classes[i], '><button type="button">', escaped(sections.label(column)), "</button></th>")
  end
  write("</tr></thead>\n<tbody>\n")
  for at = 1, count do
    local cells = {}
    for i, column in ipairs(columns) do
      cells[i] = cell(item.rows[at], column, classes[i])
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
