-- Tab-separated values: no quoting, and \t, \n, \r and \\ as escapes. The first row names the fields.
local usual = require "usual"

local DIALECT = { separators = { "\t" }, escapes = true }

return format {
  about = "Tab-separated values with a row of headings",
  general = true,
  every_line = true,
  options = {
    header_line = { type = "int", value = "N", about = "the line that has the headings; 0 if there are none" },
    time_field = usual.time_field,
  },

  detect = function(head, file)
    if head:find('^"[^"\n]*"\t') then -- quoted, so it is CSV with tabs
      return false
    elseif file.path:lower():find("%.tsv%f[.\0]") then
      return 1
    end
    return head:sub(1, 1024):find("\t", 1, true) ~= nil and require("sheet").fits(head, file, DIALECT) and 0.5
  end,

  kind { "row" },
  header = function(head, file)
    return require("sheet").header(head, file, DIALECT)
  end,
  layout = function(header)
    return require("sheet").layout(header)
  end,

  examples = { { 'user\tnote\nada\tsay "hi"\\ttwice', { user = "ada", note = 'say "hi"\ttwice' } } },
}
