-- moonsift help [NAME]
-- Describe a format, a report, an output or a command.
--
-- With --verbose, a rule's source follows.
local catalog = require "script.catalog"
local describe = require "engine.authoring.describe"
local errors = require "script.errors"
local helps = require "engine.authoring.helps"
local layouts = require "engine.layout"
local native = require "native"
local options = require "engine.options"
local settings = require "script.settings"
local sorted_keys = require "script.sorted_keys"

local USAGE = [[
Usage: moonsift [REPORT] [OPTIONS] INPUT...

Reads files, folders or standard input, compressed or not, detects the format, and prints the table that matters.

Examples:
  moonsift access.log.gz
  moonsift old.ad new.ad
  moonsift access.log --by target --show 'count, sum(bytes), p99(bytes)' --where 'status >= 500'
  moonsift app.log --pattern '{time:time} {user} took {took:duration}' --by user --show 'sum(took)'
  moonsift records access.log --since 2h -o csv]]

local STATUS = "Status: 0 done; 1 a check failed; 2 bad usage, a bad rule, or unreadable or damaged input."
local SORTS = { "format", "report", "output" }
local WIDTH, TERM_WIDTH, EXAMPLE_LINES = 100, 22, 8

---A term, and its meaning folded into the column beside it.
---@param term string
---@param meaning? string
---@return string
local function entry(term, meaning)
  local indent = (" "):rep(TERM_WIDTH + 2)
  local lines = { ("  %-" .. TERM_WIDTH .. "s"):format(term) }
  for word in (meaning or ""):gmatch("%S+") do
    local full = #lines[#lines] + #word >= WIDTH and #lines[#lines] > #indent
    lines[#lines + 1] = (full or #lines == 1 and #lines[1] == #term + 2 and #term > TERM_WIDTH) and indent or nil
    lines[#lines] = lines[#lines] .. " " .. word
  end
  return (table.concat(lines, "\n"):gsub(" +$", ""))
end

---@param name string
---@param option Option
---@return string
local function option_entry(name, option)
  local value = option.type ~= "flag" and " " .. (option.value or "VALUE") or ""
  local about = (option.about or "") .. (option.choices and ": " .. table.concat(option.choices, ", ") or "")
  local default = option.default and not about:find("default") and type(option.default) ~= "table"
  return entry(
    (option.short and "-" .. option.short .. ", " or "") .. options.spelling(name) .. value,
    about .. (default and (" (default: %s)"):format(option.default) or "")
  )
end

---@param rule Rule
---@return string[]
local function option_entries(rule)
  local entries = {}
  for i, name in ipairs(sorted_keys(rule.options or {})) do
    entries[i] = option_entry(name, rule.options[name])
  end
  return entries
end

---@param title string
---@param entries string[]
---@return string?
local function section(title, entries)
  return entries[1] and title .. ":\n" .. table.concat(entries, "\n")
end

---@return string[] paragraphs
local function overview()
  local listed, reports, given = {}, {}, option_entries(catalog.get("report", "top"))
  for i, name in ipairs(sorted_keys(helps)) do
    local usage, summary = helps[name]:match("^moonsift ([^\n]*)\n?([^\n]*)")
    listed[i] = entry(usage or name, summary)
  end
  for i, name in ipairs(catalog.names("report")) do
    reports[i] = entry(name, catalog.get("report", name).about)
  end
  for _, option in ipairs(options.CORE) do
    given[#given + 1] = option.about and option_entry(option[1], option)
  end
  table.insert(given, entry("-h, --help", "this help; moonsift help NAME lists the options of a report or a format"))
  table.insert(given, entry("-V, --version", "the version, and those of the libraries"))
  return {
    USAGE,
    section("Reports", reports),
    section("Formats", { (entry("", table.concat(catalog.names("format"), ", ")):gsub("  +", "  ")) }),
    section("Commands", listed),
    section("Options", given),
    STATUS,
  }
end

---@param format Rule
---@return string[]
local function kind_entries(format)
  local layout, entries = layouts.new(format), {}
  for i, name in ipairs(catalog.kinds(format)) do
    local kind, fields = layout.kinds[name], {}
    local types = describe.field_types(layout, kind)
    for j, field in ipairs(kind.names) do
      local plain = not types[field] or types[field] == "text" or types[field] == "escaped"
      fields[j] = plain and field or field .. ":" .. types[field]
    end
    fields[#fields + 1] = (kind.open or format.header and not kind.listed) and "any that the input names" or nil
    entries[i] = entry(name, table.concat(fields, ", "))
  end
  return entries
end

---What a plain run shows.
---@param format Rule
---@return string[]
local function default_entries(format)
  local entries = { entry("report", format.report or "top") }
  for _, key in ipairs { "from", "where", "by", "show", "sort" } do
    local value = (format.top or {})[key]
    entries[#entries + 1] = value and entry("--" .. key, type(value) == "table" and table.concat(value, ", ") or value)
      or nil
  end
  return entries
end

---@param format Rule
---@return string[]
local function example_lines(format)
  local text, lines = not format.binary and type((format.examples or {})[1]) == "table" and format.examples[1][1], {}
  for line in (type(text) == "string" and text or ""):gmatch("[^\r\n]+") do
    lines[math.min(#lines + 1, EXAMPLE_LINES + 1)] = #lines < EXAMPLE_LINES and "  " .. native.printable(line)
      or "  ..."
  end
  return lines
end

---@param rule Rule
---@return string[] paragraphs
local function about_rule(rule)
  local origin = rule.site and describe.origin(rule) or "the shipped " .. rule.path
  local paragraphs = { ("%s: %s\nThis %s is from %s."):format(rule.name, rule.about or "", rule.is, origin) }
  local function add(paragraph)
    paragraphs[#paragraphs + 1] = paragraph or nil
  end
  if rule.is == "format" then
    add(section("Records and their fields", kind_entries(rule)))
    add(section("By default", default_entries(rule)))
    add(section("Example input", example_lines(rule)))
  elseif rule.is == "report" then
    add(rule.usage or ("Usage: moonsift %s [OPTIONS] INPUT..."):format(rule.name))
    add(rule.format and ("It reads the format `%s`."):format(rule.format))
    add(rule.over and ("It reads `%s` records, from any format that has them."):format(rule.over))
  else
    add(("Usage: moonsift -o %s [REPORT] [OPTIONS] INPUT..."):format(rule.name))
  end
  add(not rule.arguments and section("Options", option_entries(rule)))
  add(settings.values.verbose and (rule.site and native.read_file(rule.path) or native.embedded(rule.path)))
  return paragraphs
end

---@param name string
---@return string[] paragraphs
local function about(name)
  local paragraphs, known = {}, sorted_keys(helps)
  paragraphs[1] = helps[name] and "Usage: " .. helps[name]
  for _, what in ipairs(SORTS) do
    local rule = catalog.find(what, name)
    paragraphs[#paragraphs + 1] = rule and table.concat(about_rule(rule), "\n\n")
    table.move(catalog.names(what), 1, #catalog.names(what), #known + 1, known)
  end
  if not paragraphs[1] and native.stat(name) then
    return overview()
  elseif not paragraphs[1] then
    errors.raise(errors.USAGE, "there is no format, report or command `%s`%s", name, errors.suggest(name, known))
  end
  return paragraphs
end

---@param invocation Invocation
---@return integer
return function(invocation)
  local name = invocation.words[1]
  invocation.console.out:write(table.concat(name and about(name) or overview(), "\n\n") .. "\n")
  return errors.OK
end
