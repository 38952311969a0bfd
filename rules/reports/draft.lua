local PICKED, FIRST, LONGEST, MOST_BYTES = 4000, 1000, 16000, 1 << 20
local LEAST_BLOCK_LINES, MOST_REPEATS, STARTS_TRIED = 2.5, 0.05, 6

---@param kept table[]
---@param loose? table<string, boolean>
---@return Tokens[] in the order of the input
local function tokens_of(kept, loose)
  local tokens, lines, bytes = require "draft.tokens", {}, 0
  for i, row in ipairs(kept) do
    kept[i], bytes = bytes < MOST_BYTES and row or nil, bytes + #row.text
  end
  table.sort(kept, function(a, b)
    return a.file < b.file or a.file == b.file and a.line < b.line
  end)
  for i, row in ipairs(kept) do
    lines[i] = tokens.of(row.text, loose or {})
  end
  return lines
end

---The lines that begin with a time, if most do, and a regex for them if others come between.
---@param lines Tokens[]
---@return Tokens[]? stamped
---@return string? starts
local function stamped_lines(lines)
  local stamped = {}
  for _, line in ipairs(lines) do
    stamped[#stamped + 1] = line.stamp == 1 and line or nil
  end
  if #stamped * 2 <= #lines then
    return nil
  end
  local first = stamped[1]
  local opening = first.gaps[1]:gsub("%p", "\\%0")
    .. (
      first.texts[1]:find("^%a") and [[\w{3},? +\w+ +\d]]
      or [[\d+]] .. first.texts[1]:match("%D"):gsub("%.", "\\.") .. [[\w]]
    )
  return stamped, #stamped < #lines and "^" .. opening or nil
end

---Cuts the lines into blocks at each that `opener` takes. They are blocks if their lines seldom repeat or go untaken.
---@param taken Form[] by line; false where none takes it
---@param lines Tokens[]
---@param opener Form
---@return Form[]? members
---@return string[]? first the lines of the first block
local function blocks_at(taken, lines, opener)
  local members, known, blocks, seen, repeats, inside = { opener }, { [opener] = true }, {}, {}, 0, 0
  for i, form in ipairs(taken) do
    if form == opener then
      blocks[#blocks + 1], seen = {}, {}
    elseif opener.pattern and opener.pattern:split(lines[i].line) then
      return nil
    end
    if blocks[1] then
      table.insert(blocks[#blocks], lines[i].line)
      repeats, inside = repeats + ((not form or seen[form] and form.slots[1]) and 1 or 0), inside + 1
      members[#members + 1], known[form], seen[form] = not known[form] and form or nil, true, true
    end
  end
  local regular = #blocks > 1 and inside >= LEAST_BLOCK_LINES * #blocks and repeats <= MOST_REPEATS * inside
  return regular and #members > 2 and members or nil, blocks[1]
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
---@return string?
local function as_blocks(kept, about)
  local forms, taken = require "draft.forms", {}
  local lines = tokens_of(kept, loose_labels(tokens_of(kept)))
  local draft = forms.draft(lines, false)
  for i, line in ipairs(lines) do
    taken[i] = forms.match(draft, line.line) or false
  end
  for i = 1, math.min(#taken, STARTS_TRIED) do
    local members, first =
      blocks_at(taken, lines, taken[i] and taken[i].words[1] and taken[i].slots[1] and taken[i] or {})
    if members and first then
      return require("draft.source").block(about, members, first)
    end
  end
  return nil
end

---@param kept table[]
---@param about string
---@return string? source if the lines are JSON objects
local function as_objects(kept, about)
  local objects = {}
  for i, row in ipairs(kept) do
    objects[#objects + 1] = row.text:find("^%s*{") and json.decode(row.text) or nil
    if #objects < i / 2 then
      return nil
    end
  end
  return require("draft.source").objects(objects, kept[1].text, about)
end

---@param draft Draft
---@param total integer
---@return Item
local function coverage(draft, total)
  local human, taken = require "human", 0
  for _, form in ipairs(draft.forms) do
    taken = taken + #form.lines
  end
  local others = draft.rest and #draft.rest.lines or 0
  local text = ("Of %s sampled, %s matched %s"):format(
    human.counted(total, "record"),
    human.counted(#draft.forms, "template"),
    human.value(taken / total, "ratio")
  )
  return note(
    text .. (others > 0 and (", and `other` took %s more."):format(human.value(others / total, "ratio")) or ".")
  )
end

return report {
  about = "The source of a format that reads the input, as moonsift new writes it",
  format = "text",

  tables = function()
    local keep = ("sub(_head, 1, %d) as text, _file as file, _line as line"):format(LONGEST)
    return {
      first = { keep = keep, limit = FIRST },
      picked = { keep = keep .. ", hash(_line) as lot", sort = "lot", limit = PICKED },
    }
  end,

  write = function(tables, write)
    local file = (tables.first[1] or refuse("there are no lines to draft a format from")).file
    local about = "Lines like those of " .. (file == "-" and "the sample" or file:match("[^/]*$"))
    local text = as_objects(tables.first, about)
    if text then
      return write(text)
    end
    local lines = tokens_of(tables.picked)
    local stamped, starts = stamped_lines(lines)
    text = not stamped and as_blocks(tables.first, about)
    if text then
      write(text)
      return { note "The lines come in blocks, and each block is one record." }
    end
    local draft = require("draft.forms").draft(stamped or lines, true)
    write(require("draft.source").lines(draft, about, starts))
    return { coverage(draft, #(stamped or lines)) }
  end,

  examples = {
    {
      "2026-03-01 10:00:00 user=ada wall=00:32:14 mem=1.2 GB\n2026-03-01 10:00:07 user=bob wall=00:00:09 mem=80 MB\n",
      text = '"{time:time} user={user} wall={wall:duration} mem={mem:size}"',
    },
  },
}
