-- JSON Lines: one value a line. Values that are spread over lines, as jq prints them, are read too.
local shared = require "selfnamed"

local VALUE = json_fields {}

---@param text string
---@return boolean
local function is_json(text)
  return select(2, json.decode(text)) == nil
end

---How values that span lines are told apart: by the bracket that starts each, or "whole" if the file is just one.
---@param head string
---@param file File
---@return string?
local function spread(head, file)
  if is_json(head:match("%S[^\n]*")) then
    return nil
  end
  return not file.long and is_json(head) and "whole" or head:match("^%s*([{%[])%s*\n")
end

local function point_out_list()
  warn("a JSON list is one record; to read its items, pipe it through jq -c '.[]'")
end

return format {
  about = "JSON Lines: one JSON value a line, with nested fields as http.status",
  general = true,
  every_line = true,
  options = { time_field = shared.time_field },

  detect = function(head, file)
    local first, second = head:match("^[%s\0]*([^\n]*)\n?%s*([^\n]*)")
    if first:find('^{%s*"') or second:find('^{%s*"') and is_json(second) then -- the first may be cut short
      return 4
    elseif first:find("^[{%[]") and is_json(first) or first:find("^[{%[]%s*$") and second:find('^["{]') then
      return 4
    end
    return not file.long and first:find('^[{%["%dtfn-]') ~= nil and is_json(head)
  end,

  kind { "record" },

  header = function(head, file)
    local form = spread(head, file)
    local header = require("usual").in_lines(form and head:gsub("\r?\n([^{])", "%1") or head, VALUE) --[[@as table]]
    header.spread = form
    header.list = head:find('^%s*%[%s*{%s*"') ~= nil and (form ~= nil or not head:find("\n%s*%S"))
    return header
  end,

  layout = function(header)
    local layout = require("usual").apply({ line { "record", VALUE, header.list and point_out_list or nil } }, header)
    if header.spread == "whole" then
      layout.ends = regex "(*FAIL)"
    elseif header.spread then
      layout.starts = regex("^\\" .. header.spread)
    end
    return layout
  end,

  examples = {
    { '{"level": "warn", "http": {"status": 503}}', { level = "warn", http = { status = 503 } } },
    { '{\n  "id": 9007199254740993\n}\n{\n  "id": 2\n}', { id = 9007199254740993 } },
  },
}
