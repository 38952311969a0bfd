-- moonsift complete -- WORD...
-- List what the last of these arguments could become, for a shell's completion.
--
-- Each line is a word, a tab and its meaning. The line :files says that a file's name would do too.
local catalog = require "script.catalog"
local errors = require "script.errors"
local native = require "native"
local options = require "engine.options"
local search = require "script.search"
local settings = require "script.settings"
local sorted_keys = require "script.sorted_keys"

local SORTS = { "report", "format", "output" }

---@alias Candidates table<string, string> meanings by word

---@param found Candidates
---@param what "format"|"report"|"output"
local function add_rules(found, what)
  for _, rule in ipairs(catalog.all(what)) do
    found[rule.name] = rule.about or ""
  end
end

---@param found Candidates
local function add_commands(found)
  for name, help in pairs(require "engine.authoring.helps") do
    found[name] = name ~= "complete" and help:match("\n([^\n]*)") or nil
  end
end

---Those of the core and of every format and output, and of the report if one is named.
---@param report? Rule
---@return table<string, Option>
local function usable_options(report)
  local usable = { help = { type = "flag", about = "the help" }, version = { type = "flag", about = "the version" } }
  for _, what in ipairs(SORTS) do
    for _, rule in ipairs(what == "report" and report and { report } or catalog.all(what)) do
      for name, option in pairs(not rule.arguments and rule.options or {}) do
        usable[name] = usable[name] or option
      end
    end
  end
  for _, option in ipairs(options.CORE) do
    usable[option[1]] = option.about and option or nil
  end
  return usable
end

---The option that this word is, if it still needs its value.
---@param word string
---@return string?
local function awaiting_value(word)
  local name = word:find("^%-%a$") and options.long_name(word:sub(2)) or word:match("^%-%-([^=]+)$")
  name = name and name:gsub("-", "_")
  local option = name and (settings.declared[name] or usable_options()[name])
  return option and option.type ~= "flag" and name or nil
end

---@param name string
---@param option Option
---@return Candidates
local function values_of(name, option)
  local found = {}
  if name == "format" or name == "output" then
    add_rules(found, name)
  end
  for _, choice in ipairs(option.choices or {}) do
    found[choice] = ""
  end
  found[":files"] = (option.value == "FILE" or option.value == "PATH" or option.type == "input") and "" or nil
  return found
end

---@param before string[] the whole words
---@return string[] plain those that are not options or their values
---@return string? awaiting the option that the next word is the value of
local function read_words(before)
  local plain, awaiting = {}, nil
  for _, word in ipairs(before) do
    if awaiting == "rules" and native.stat(word) then
      local files = search.rule_files { word }
      catalog.use(table.move(catalog.site_files(), 1, #catalog.site_files(), #files + 1, files))
    end
    plain[#plain + 1] = not awaiting and not word:find("^%-.") and word or nil
    awaiting = not awaiting and awaiting_value(word) or nil
  end
  return plain, awaiting
end

---@param before string[]
---@param word string
---@return Candidates
local function candidates(before, word)
  local plain, awaiting = read_words(before)
  local report, found = plain[1] and catalog.find("report", plain[1]), {}
  if awaiting and not (report and report.arguments) then
    return values_of(awaiting, usable_options(report)[awaiting] or {})
  elseif word:find("^%-") then
    for name, option in pairs(not (report and report.arguments) and usable_options(report) or {}) do
      found[options.spelling(name)] = option.about or ""
    end
    return found
  end
  if not plain[1] or plain[1] == "help" then
    for _, what in ipairs(plain[1] and SORTS or { "report" }) do
      add_rules(found, what)
    end
    add_commands(found)
  end
  found[":files"] = plain[1] ~= "help" and "" or nil
  return found
end

---@param invocation Invocation
---@return integer
return function(invocation)
  local before = invocation.words
  local word = table.remove(before) or ""
  local option, value = word:match("^(%-%-[^=]+)=(.*)")
  before[#before + 1], word = option, value or word
  local found, lines = candidates(before, word), {}
  for _, name in ipairs(sorted_keys(found)) do
    if name == ":files" then
      lines[#lines + 1] = name .. "\n"
    elseif name:sub(1, #word) == word and name:find("^[%w_.+-]+$") then
      lines[#lines + 1] = ("%s\t%s\n"):format(name, native.printable(found[name]))
    end
  end
  invocation.console.out:write(table.concat(lines))
  return errors.OK
end
