local ranked = require "ranked"

return report {
  about = "The parsed records, in the order of the input",
  options = {
    from = ranked.options.from,
    show = { value = "LIST", about = "the fields or expressions to give (default: every field)" },
  },

  tables = function(context)
    local keep = options.show or true
    return { records = { from = options.from, keep = keep, sort = options.sort, limit = context.limit, stream = true } }
  end,

  build = function(tables)
    tables.records.sorted_by = options.sort
    return { rows { "records", tables.records, columns = tables.records.columns, chart = false } }
  end,

  examples = {
    {
      "bob 1m\nada 4s\n",
      options = { pattern = "{user} {took:duration}" },
      tables = { records = { { user = "bob", took = 60 }, { user = "ada", took = 4 } } },
    },
  },
}
