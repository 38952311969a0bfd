local shapes = require "shapes"

local PICKED, LONGEST_EXAMPLE, COMMONEST, RAREST, FEW_ALTERNATIVES = 10000, 300, 15, 5, 4
-- Among picked lines, fewer than this many say too little of how common their pattern is.
local LEAST_PICKED = 5

local SAMPLED = "The lines have over %d shapes, so the counts are estimated from %d lines picked evenly: "
  .. "a share of 1%% may be off by a fifth of itself. Another %.1f%% of the lines are in patterns too rare to count."

-- A word, less a final colon or full stop. The rest of a shape is its frame.
local WORD = '[^%s=,;|"\'()%[%]{}<>:.][^%s=,;|"()%[%]{}<>]-%f[%s=,;|"()%[%]{}<>%z]'

---Rows like those of the table of shapes, from the lines that were picked.
---@param picked table[]
---@return table[]
local function tally(picked)
  local counted, by_shape = {}, {}
  for _, row in ipairs(picked) do
    local key = row.shape or ""
    counted[#counted + 1] = not by_shape[key] and row or nil
    by_shape[key] = by_shape[key] or row
    by_shape[key].count = (by_shape[key].count or 0) + 1
  end
  table.sort(counted, function(a, b)
    return a.count > b.count or a.count == b.count and (a.shape or "") < (b.shape or "")
  end)
  return counted
end

---@param counted table[]
---@return Cluster[]
local function group_shapes(counted)
  for _, row in ipairs(counted) do
    local words = {}
    row.words = words
    row.frame = (row.shape or ""):gsub(WORD, function(word)
      local stem, ending = word:match("^(.-)([:.']*)$")
      words[#words + 1] = stem
      return "\0" .. ending
    end)
  end
  return require("drain").groups(counted, function()
    return FEW_ALTERNATIVES
  end)
end

---@param group Cluster
---@param scale number lines of the input to each one counted
---@param total integer
---@return table
local function pattern_row(group, scale, total)
  local first = group.shapes[1] --[[@as table]]
  local at = 0
  local pattern = first.frame:gsub("\0", function()
    at = at + 1
    return group.words[at]
  end)
  local count = math.floor(group.count * scale + 0.5)
  return {
    count = count,
    share = count / total,
    pattern = pattern,
    example = first.example,
    file = first.file,
    line = first.line,
    _estimated = scale > 1 and { count = true, share = true } or nil,
  }
end

local COLUMNS = {
  "count",
  "share:ratio",
  { name = "pattern", key = true },
  "example",
  { name = "file", detail = true },
  { name = "line", unit = "id", detail = true },
}

---@param all table[]
---@return table[]
local function rarest(all)
  local rare = {}
  for i = #all, math.max(#all - RAREST, COMMONEST) + 1, -1 do
    rare[#rare + 1] = all[i]
  end
  return rare
end

return report {
  about = "The commonest and the rarest shapes of line in any text; the default when no format fits",
  format = "text",
  options = { field = { value = "NAME", about = "with -F, group the values of this field in place of whole lines" } },

  tables = function()
    return shapes.tables(options.field or "_head", LONGEST_EXAMPLE, PICKED)
  end,

  build = function(tables, context)
    local sampled, total, all = tables.shapes.overflowed, #tables.picked + tables.picked.omitted, {}
    local scale, scattered = sampled and total / #tables.picked or 1, 0
    for _, group in ipairs(group_shapes(sampled and tally(tables.picked) or tables.shapes)) do
      if sampled and group.count < LEAST_PICKED then
        scattered = scattered + 100 * group.count / #tables.picked
      else
        all[#all + 1] = pattern_row(group, scale, total)
      end
    end
    local brief = context.for_people and not options.limit and not options.sort
    local shown = brief and { table.unpack(all, 1, math.min(#all, COMMONEST)) } or all
    local file = tables.picked[1] and not options.field and shapes.argument((all[1] or tables.picked[1]).file)
    return {
      fact { "lines", total },
      fact { "patterns", #all, estimated = sampled },
      rows { "patterns", shown, title = "Commonest", columns = COLUMNS, total = #all, chart = false },
      not sampled and rows { "rarest", rarest(all), title = "Rarest", columns = COLUMNS, chart = false },
      sampled and note { SAMPLED:format(shapes.MOST, PICKED, scattered), estimates = true },
      file and note("To draft a rule for it:\n  moonsift new NAME " .. file),
    }
  end,

  examples = {
    {
      "10:01 job 7 done in 3s\n10:02 job 8 done in 41s\n10:02 disk /dev/sdb is full\n",
      facts = { lines = 3, patterns = 2 },
      tables = {
        patterns = {
          { count = 2, pattern = "* job * done in *", example = "10:01 job 7 done in 3s" },
          { count = 1, pattern = "* disk * is full", line = 3 },
        },
      },
    },
  },
}
