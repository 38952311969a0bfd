local ranked = require "ranked"

---The columns that count: those that the format names, or every one that is a quantity.
---@param columns table[]
---@param top table
---@return string[]
local function counted_columns(columns, top)
  if top.notable then
    return ranked.names(top.notable)
  end
  local names = {}
  for _, column in ipairs(columns) do
    names[#names + 1] = not column.key and column.unit ~= "time" and column.unit ~= "id" and column.name or nil
  end
  return names
end

return report {
  about = "The rows of the ranked table that are in the top five of some column, and of which",
  options = ranked.options,

  -- Rows come in order of their keys, which settles ties; the few that remain are sorted afterwards.
  tables = function(context)
    local tables = ranked.tables("notable", context)
    tables.notable.sort = false
    return tables
  end,

  build = function(tables, context)
    local all, top = tables.notable, ranked.own(context) or {}
    local names = counted_columns(all.columns, top)
    local leaders, shown = ranked.leaders(all, names), { columns = all.columns }
    for _, row in ipairs(all) do
      row.notable_in = leaders[row]
      shown[#shown + 1] = leaders[row] and row
    end
    table.insert(shown.columns, { name = "notable_in", label = "top five in" })
    local items = ranked.items("notable", tables, shown, context, top.brief and top.brief .. ", notable_in")
    for _, item in ipairs(items) do
      if item.name == "notable" then
        item.whole, item.sort, shown.sorted_by = true, top.sort or names[1], nil
      end
    end
    return items
  end,

  examples = {
    {
      "ada 9 0\nbob 0 0\ncy 2 5\n",
      options = { pattern = "{user} {jobs} {lost}", by = "user", show = "sum(jobs) as ran, sum(lost) as lost" },
      tables = {
        notable = { { user = "ada", notable_in = { "ran" } }, { user = "cy", notable_in = { "ran", "lost" } } },
      },
    },
  },
}
