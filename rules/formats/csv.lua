-- CSV as in RFC 4180, and as spreadsheets and people save it. The first row names the fields.
local shared = require "selfnamed"

---@return Dialect
local function dialect()
  local chosen = options.delimiter and options.delimiter:gsub("^\\t$", "\t"):gsub("^tab$", "\t")
  if chosen and (#chosen == 0 or #chosen > 15 or chosen:find('["\r\n]')) then
    refuse("--delimiter takes 1 to 15 bytes, with no quote or line end")
  end
  return { separators = chosen and { chosen } or { ",", ";", "\t", "|" }, quote = '"' }
end

return format {
  about = "CSV with a row of headings, separated by commas, semicolons or bars",
  general = true,
  every_line = true,
  options = {
    delimiter = { value = "TEXT", about = "what separates the columns (default: whichever of , ; tab and | fits)" },
    header_line = shared.header_line,
    decimal = shared.decimal,
    time_field = shared.time_field,
  },
  functions = { plain_number = shared.plain_number },

  detect = function(head, file)
    if file.path:lower():find("%.csv%f[.\0]") or head:find('^"?sep=') then
      return 1
    end
    return (options.delimiter or head:sub(1, 1024):find("[,;|\t]")) ~= nil
      and require("sheet").fits(head, file, dialect())
  end,

  kind { "row" },
  header = function(head, file)
    return require("sheet").header(head, file, dialect())
  end,
  layout = function(header)
    return require("sheet_lines").layout(header)
  end,

  examples = {
    { 'user,note\nada,"two\nlines, ""quoted"""', { user = "ada", note = 'two\nlines, "quoted"' } },
    { "Hours in March;\n;\n User ;Hours\nada;1,5", { User = "ada", Hours = "1,5" } },
  },
}
