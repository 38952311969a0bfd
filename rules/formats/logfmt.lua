-- logfmt: key=value pairs joined by spaces, with JSON's escapes in quoted values.
local shared = require "selfnamed"

local PAIRS = key_values { quotes = "json", lone_keys = true }

---A line that starts with a pair and is mostly pairs, unlike prose or a setting that merely holds a `=`.
---@param text string
---@return boolean
local function is_pairs(text)
  if not text:find("^[%a_@][%w_.@/-]*=") then
    return false
  end
  local bare = (" " .. text):gsub("\\.", ""):gsub('"[^"]*"', "")
  local _, words = bare:gsub("%S+", "")
  local _, assigned = bare:gsub("%f[%S][%w_.@/-]+=%S*", "")
  return assigned >= 2 and assigned * 3 >= words * 2
end

return format {
  about = 'logfmt: level=info msg="job done" took=1.5',
  general = true,
  every_line = true,
  options = { time_field = shared.time_field },

  detect = function(head)
    local fitting, tried = 0, 0
    for text in head:gmatch("[^\r\n\0]+") do
      fitting, tried = fitting + (is_pairs(text) and 1 or 0), tried + 1
      if tried == (fitting == 0 and 3 or 10) then
        break
      end
    end
    return fitting > 0 and fitting * 2 >= tried and 2
  end,

  line { regex '^[^="$#]*+[$#] ', require("prompt").fail },
  line { "record", PAIRS },

  header = function(head)
    return require("usual").in_lines(head, PAIRS)
  end,
  layout = function(header)
    return require("usual").apply({}, header)
  end,

  examples = {
    {
      'level=info msg="a \\"b\\"" url=/x?y=1 dry_run',
      { level = "info", msg = 'a "b"', url = "/x?y=1", dry_run = "" },
    },
  },
}
