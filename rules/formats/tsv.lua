-- Tab-separated values: no quoting, and \t, \n, \r and \\ as escapes. The first row names the fields.
local shared = require "selfnamed"

local DIALECT = { separators = { "\t" }, escapes = true }
-- A quoted heading, or a cell that a spreadsheet quoted for its tab or line end, makes it CSV with tabs.
local QUOTED = [[^"[^"\n]*"\t|(?<![^\t\n])"(?:[^"\t\n]++|"")*+[\t\n](?:[^"]++|"")*+"(?:\t|\r?$|\r?\n)]]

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
    if tabbed and regex(QUOTED):match(head) then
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
    return require("sheet_lines").layout(header)
  end,

  examples = { { 'user\tnote\nada\tsay "hi"\\ttwice', { user = "ada", note = 'say "hi"\ttwice' } } },
}
