local ranked = require "ranked"

return report {
  about = "The ranked table: the format's own, or the one that --by and --show describe",
  options = ranked.options,

  tables = function(context)
    local tables = ranked.tables("top", context)
    tables.top.limit = context.limit
    return tables
  end,

  build = function(tables, context)
    return ranked.items("top", tables, tables.top, context)
  end,

  examples = {
    {
      "ada 3s\nbob 1m\nada 4s\n",
      options = { pattern = "{user} {took:duration}", by = "user", show = "sum(took) as total, count" },
      tables = { top = { { user = "bob", total = 60, count = 1 }, { user = "ada", total = 7, count = 2 } } },
    },
  },
}
