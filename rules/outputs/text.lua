---@param facts table[]
---@param terminal Terminal
---@param write fun(...: string)
local function write_facts(facts, terminal, write)
  local sections, width = require "sections", 0
  for _, fact in ipairs(facts) do
    width = math.max(width, require("human").width(sections.label(fact)) + 2)
  end
  for _, fact in ipairs(facts) do
    local label = terminal.pad(sections.label(fact), width)
    write(terminal:styled("quiet", label), terminal:wrap(sections.fact(fact), width), "\n")
  end
end

---@param item table
---@param terminal Terminal
---@param write fun(...: string)
local function write_table(item, terminal, write)
  if item.title then
    write(terminal:styled("heading", terminal:wrap(encode.printable(item.title), 0)), "\n")
  end
  local draw = item.chart and require("sketch")[item.chart[1]]
  if draw then
    local lines, chart = draw(item, terminal)
    table.insert(lines, lines[1] and chart.summary and terminal:styled("quiet", terminal:wrap(chart.summary, 0)) or nil)
    write(lines[1] and table.concat(lines, "\n") .. "\n\n" or "")
  end
  require("grid").write(item, terminal, write)
  local more = require("sections").more(item)
  write(more and terminal:styled("quiet", terminal:wrap(more, 0)) .. "\n" or "")
end

---An indented line is a command to copy, so it is never broken.
---@param item table
---@param terminal Terminal
---@return string
local function note_text(item, terminal)
  local text = item.text:gsub("[^\n]+", function(line)
    return line:find("^%s") and encode.printable(line) or terminal:wrap(encode.printable(line), 0)
  end)
  return item.is == "failure" and terminal:styled("failure", text) or text
end

return output {
  about = "Aligned tables in human units; on a terminal, fitted to its width, with bars and colour",
  extensions = "txt text",
  limit = 20,
  options = {
    width = { about = "lay text out as on a terminal this wide; 0 for no limit", type = "int", value = "N" },
  },

  render = function(document, write, described)
    local terminal = require("terminal").new(described, options.width)
    for i, section in ipairs(require("sections").of(document)) do
      write(i > 1 and "\n" or "")
      if section.facts then
        write_facts(section.facts, terminal, write)
      elseif section.rows then
        write_table(section, terminal, write)
      else
        write(note_text(section, terminal), "\n")
      end
    end
  end,
}
