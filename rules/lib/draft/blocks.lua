-- Drafts a format for a log whose records are blocks of lines.
local forms = require "draft.forms"
local source = require "draft.source"
local tokens = require "draft.tokens"

local blocks = {}

local LEAST_BLOCK_LINES, MOST_REPEATS, STARTS_TRIED = 2.5, 0.05, 6

---Cuts the lines into blocks at each that `opener` takes. They are blocks if their lines seldom repeat or go untaken.
---@param taken Form[] by line; false where none takes it
---@param lines Tokens[]
---@param opener Form
---@return Form[]? members
---@return string[]? first the lines of the first block
local function blocks_at(taken, lines, opener)
  local members, known, found, seen, repeats, inside = { opener }, { [opener] = true }, {}, {}, 0, 0
  for i, form in ipairs(taken) do
    if form == opener then
      found[#found + 1], seen = {}, {}
    elseif opener.pattern and opener.pattern:split(lines[i].line) then
      return nil
    end
    if found[1] then
      table.insert(found[#found], lines[i].line)
      repeats, inside = repeats + ((not form or seen[form] and form.slots[1]) and 1 or 0), inside + 1
      members[#members + 1], known[form], seen[form] = not known[form] and form or nil, true, true
    end
  end
  local regular = #found > 1 and inside >= LEAST_BLOCK_LINES * #found and repeats <= MOST_REPEATS * inside
  return regular and #members > 2 and members or nil, found[1]
end

---The labels, such as `Command:`, that are followed by text of more than one shape.
---@param lines Tokens[]
---@return table<string, boolean>
local function loose_labels(lines)
  local frames, loose = {}, {}
  for _, line in ipairs(lines) do
    local label, frame = (line.label or ""):match("^.*:"), table.concat(line.gaps, "\0")
    if label then
      frames[label] = frames[label] or frame
      loose[label] = loose[label] or frames[label] ~= frame
    end
  end
  return loose
end

---@param kept table[] the first lines of the input
---@param about string
---@return string? source nil unless they come in blocks
function blocks.source(kept, about)
  local taken = {}
  local lines = tokens.of_rows(kept, loose_labels(tokens.of_rows(kept)))
  local draft = forms.draft(lines, false)
  for i, line in ipairs(lines) do
    taken[i] = forms.match(draft, line.line) or false
  end
  for i = 1, math.min(#taken, STARTS_TRIED) do
    local members, first =
      blocks_at(taken, lines, taken[i] and taken[i].words[1] and taken[i].slots[1] and taken[i] or {})
    if members and first then
      return source.block(about, members, first)
    end
  end
  return nil
end

return blocks
