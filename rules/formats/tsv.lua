-- Tab-separated values: no quoting, and \t, \n, \r and \\ as escapes. The first row names the fields.
local shared = require "selfnamed"

local DIALECT = { separators = { "\t" }, escapes = true }

return format {
  about = "Tab-separated values with a row of headings",
  general = true,
  every_line = true,
  options = {
    header_line = shared.header_line,
    decimal = shared.decimal,
    time_field = shared.time_field,
  },
  functions = { plain_number = shared.plain_number },

  detect = function(head, file)
    local tabbed = head:sub(1, 4096):find("\t", 1, true) ~= nil
    if head:find('^"[^"\n]*"\t') then -- quoted, so it is CSV with tabs
      return false
    elseif file.path:lower():find("%.tsv%f[.\0]") then
      return tabbed and 1 or -1
    end
    return tabbed and require("sheet").fits(head, file, DIALECT) and 0.5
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
