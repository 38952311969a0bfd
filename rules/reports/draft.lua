-- Drafts a format from a sample, as JSON objects, as blocks or as lines. lib/draft does the work.
local PICKED, FIRST, LONGEST = 4000, 1000, 16000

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
    local lines = require("draft.tokens").of_rows(tables.picked)
    local stamped, starts = stamped_lines(lines)
    text = not stamped and require("draft.blocks").source(tables.first, about)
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
