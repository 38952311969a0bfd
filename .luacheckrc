std = "lua54"
max_line_length = 120
ignore = { "214" } -- fields such as _text are parameters that are used

-- What sandbox.lua gives to rules.
stds.rule = {
  read_globals = {
    "format", "report", "output", "line", "block", "split", "kind", "pure",
    "template", "regex", "json_fields", "key_values", "delimited",
    "emit", "spools", "fail", "warn", "damaged", "refuse",
    "fact", "rows", "note", "failure", "file",
    "convert", "date", "null", "list", "sorted_keys", "suggest", "json", "encode", "options", "asset",
    "host_functions", "new_table",
  },
}
files["rules"].std = "+rule"
files["docs"].std = "+rule"
files["tests"].std = "+rule"
exclude_files = { "**/*.d.lua" }
