-- moonsift help [NAME]
local catalog = require "script.catalog"
local errors = require "script.errors"
local options = require "engine.options"

local USAGE = [[
Usage: moonsift [REPORT] [OPTIONS] INPUT...

Reads files, folders or standard input, compressed or not, detects the format, and prints the table that matters.

Examples:
  moonsift access.log.gz
  moonsift old.ad new.ad
  moonsift access.log --by target --show 'count, sum(bytes), p99(bytes)' --where 'status >= 500'
  moonsift app.log --pattern '{time:time} {user} took {took:duration}' --by user --show 'sum(took)'
  moonsift records access.log --since 2h -o csv
]]

local STATUS = [[
Status: 0 done; 1 a check failed; 2 bad usage, a bad rule, or unreadable or damaged input.
]]

---@param name string
---@param option Option
---@return string
local function option_line(name, option)
  local value = option.type ~= "flag" and " " .. (option.value or "VALUE") or ""
  local spelling = (option.short and "-" .. option.short .. ", " or "") .. options.spelling(name) .. value
  return ("  %-22s %s\n"):format(spelling, option.about or "")
end

---@param invocation Invocation
---@return integer
return function(invocation)
  local lines = { USAGE, "\nReports: ", table.concat(catalog.names("report"), ", "), "\n\nOptions:\n" }
  local ranked = catalog.get("report", "top").options
  for _, name in ipairs(errors.names(ranked)) do
    lines[#lines + 1] = option_line(name, ranked[name])
  end
  for _, option in ipairs(options.CORE) do
    lines[#lines + 1] = option.about and option_line(option[1], option)
  end
  invocation.console.out:write(table.concat(lines) .. "\n" .. STATUS)
  return errors.OK
end
