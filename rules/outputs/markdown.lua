local sections = require "sections"

---Escapes what could start markup, a link, a mention or HTML. An underscore inside a word cannot.
---@param text string
---@return string
local function escaped(text)
  if text:find("^[%w ,.%%/-]*$") and not (text:find("w.", 1, true) or text:find("W.", 1, true)) then
    return text -- most cells
  end
  text = text:gsub("[\\`*%[%]<>|~#&$@!{}]", "\\%0"):gsub("://", "\\://"):gsub("([wW][wW][wW])%.", "%1\\.")
  return (
    text:gsub("()(_+)()", function(start, run, after)
      local inside = start > 1 and text:find("^%w", start - 1) and text:find("^%w", after)
      return not inside and ("\\_"):rep(#run) or nil
    end)
  )
end

---@param item table
---@param write fun(...: string)
local function write_table(item, write)
  local headings, rules, columns, cells = {}, {}, {}, {}
  for i, column in ipairs(sections.columns(item)) do
    columns[i] = sections.cells(column, escaped)
    headings[i], rules[i] = escaped(sections.label(column)), sections.is_numeric(item, column) and "---:" or "---"
  end
  write(item.title and "### " .. escaped(encode.printable(item.title)) .. "\n\n" or "")
  write("| ", table.concat(headings, " | "), " |\n|", table.concat(rules, "|"), "|\n")
  for _, row in ipairs(item.rows) do
    for i = 1, #columns do
      cells[i] = columns[i](row)
    end
    write("| ", table.concat(cells, " | "), " |\n")
  end
  write(sections.more(item) and "\n" .. sections.more(item) .. "\n" or "")
end

---A paragraph for each line. An indented one is a command or a sample, and becomes code.
---@param text string
---@param emphasis string
---@param write fun(...: string)
local function write_note(text, emphasis, write)
  local separator = ""
  for indent, line in text:gmatch("( *)([^\n]+)") do
    line = encode.printable(line)
    local prose = emphasis .. escaped(line):gsub("^(%d*)([-+=.)])", "%1\\%2") .. emphasis
    write(separator, indent ~= "" and "    " .. line or prose, "\n")
    separator = "\n"
  end
end

return output {
  about = "Markdown with tables, for tickets and wikis",
  extensions = "md markdown",
  limit = 20,

  render = function(document, write)
    write("## moonsift ", escaped(encode.printable(document.report)), "\n\n", escaped(sections.input(document)), "\n")
    for _, section in ipairs(sections.of(document)) do
      write("\n")
      for _, fact in ipairs(section.facts or {}) do
        write("- **", escaped(sections.label(fact)), ":** ", escaped(sections.fact(fact)), "\n")
      end
      if section.rows then
        write_table(section, write)
      elseif section.text then
        write_note(section.text, section.is == "failure" and "**" or "", write)
      end
    end
  end,
}
