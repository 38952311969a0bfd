"""A site's format, for the tests of examples and of help. Its examples go at the %s."""

SLOW = """return format {
  about = "Slow calls",
  options = { site = { about = "the site's name", value = "NAME", default = "here" } },
  line { "slow", "slow {op} took {took:duration} code {code}" },
  line { "evicted", "evicted {client}", fields = { site = function() return options.site end } },
  top = { by = "op", show = "sum(took)" },
  examples = { %s },
}"""
