-- The ranked table that `top`, `notable` and their kin share: the format's own, or the one that the options describe.
local ranked = {}

ranked.options = {
  from = { value = "KIND", about = "the kinds of record to read; * for all (default: the format's main one)" },
  by = { value = "A,B", about = "group by these fields or expressions" },
  show = { value = "LIST", about = "the columns: 'count, sum(cpus*wall_s) as core_s, p99(ms)'" },
}

local TOP_KEYS = {
  from = true,
  where = true,
  by = true,
  show = true,
  keep = true,
  sort = true,
  brief = true,
  notable = true,
  tables = true,
  head = true,
}

---The format's `top`, unless the options ask for another table.
---@param context table
---@return table?
function ranked.own(context)
  local top = context.format and context.format.top
  for key in pairs(top or {}) do
    if not TOP_KEYS[key] then
      error(("%s: `top` has no key `%s`%s"):format(context.format.place, key, suggest(key, sorted_keys(TOP_KEYS))), 0)
    end
  end
  local same_kind = not options.from or top and options.from == (top.from or context.format.main)
  return not options.by and not options.show and same_kind and top or nil
end

---@param context table
---@return table spec
function ranked.spec(context)
  local top, format = ranked.own(context), context.format
  if top then
    local spec = { from = top.from, where = top.where, by = top.by, show = top.show, keep = top.keep }
    spec.sort = options.sort or top.sort
    return spec
  end
  local by = options.by or not options.show and format and #format.kinds > 1 and "_kind" or nil
  local across_kinds = by and by:find("%f[%w_]_kind%f[^%w_]")
    or format and not format.top and not options.by and not options.show
  return {
    from = options.from or across_kinds and "*" or format and format.top and format.top.from or nil,
    by = by,
    show = options.show,
    sort = options.sort,
  }
end

---The ranked table under this name, and those that the format wants for what it shows above it.
---@param name string
---@param context table
---@return table<string, table>
function ranked.tables(name, context)
  local tables = { [name] = ranked.spec(context) }
  for other, spec in pairs((ranked.own(context) or {}).tables or {}) do
    tables[other] = spec
  end
  return tables
end

---What the format shows above the table, and then the table.
---@param name string
---@param tables table<string, table[]>
---@param shown Rows the rows to show
---@param context table
---@param brief? string the columns that people see, where the report has its own view
---@return table[]
function ranked.items(name, tables, shown, context, brief)
  if not context.format then
    return { rows { name, {} } } -- there was no input
  end
  local top = ranked.own(context) or {}
  local items = top.head and top.head(tables, shown) or {}
  shown.sorted_by = options.sort
  table.insert(items, rows { name, shown, columns = shown.columns, brief = brief or top.brief })
  if context.format and not context.format.top and not options.by and not options.show then
    local fields = table.concat(context.format.fields[context.format.main] or {}, ", ")
    table.insert(
      items,
      note("Choose a table with --by and --show" .. (fields ~= "" and "; the fields are " .. fields or "") .. ".")
    )
  end
  return items
end

local LEADERS = 5

---The rows that are among the five largest above 0 in some column. Ties go to the earlier row.
---@param all table[]
---@param names string[]
---@return table<table, string[]> columns by row
function ranked.leaders(all, names)
  local leaders = {}
  for _, name in ipairs(names) do
    local best, least = {}, 0
    for _, row in ipairs(all) do
      local value = row[name]
      if type(value) == "number" and value > least then
        local at = #best + 1
        while at > 1 and best[at - 1][name] < value do
          at = at - 1
        end
        table.insert(best, at, row)
        best[LEADERS + 1] = nil
        least = best[LEADERS] and best[LEADERS][name] or 0
      end
    end
    for _, row in ipairs(best) do
      leaders[row] = leaders[row] or {}
      table.insert(leaders[row], name)
    end
  end
  return leaders
end

---@param text string
---@return string[]
function ranked.names(text)
  local names = {}
  for name in text:gmatch("[^,%s][^,]*") do
    names[#names + 1] = name:match("^.*%S")
  end
  return names
end

return ranked
