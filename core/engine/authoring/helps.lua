-- Each command's help, by name. It is the comment that opens its file: the usage, a summary, and then any details.
local native = require "native"

---@type table<string, string>
local helps = {}

for _, path in ipairs(native.embedded()) do
  local name = path:match("^core/engine/commands/([%w-]+)%.lua$")
  if name then
    helps[name] = native.embedded(path):match("^(.-)\n%f[^\n-]"):gsub("^%-%- ", ""):gsub("\n%-%- ?", "\n")
  end
end

return helps
