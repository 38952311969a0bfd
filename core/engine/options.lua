-- The options that every run takes, and the conversion of all options from text.
local catalog = require "script.catalog"
local errors = require "script.errors"
local native = require "native"
local settings = require "script.settings"
local sorted_keys = require "script.sorted_keys"
local types = require "script.types"

local options = {}

---In the order of the help. One with no `about` is for tests: no result may depend on it.
---@type (Option|{ [1]: string })[]
options.CORE = {
  { "format", short = "F", value = "NAME", about = "read the input in this format" },
  { "rules", type = "list", value = "PATH", about = "add a rule file or folder" },
  { "pattern", type = "list", value = "TEMPLATE", about = "a one-line format: '{host} took {took:duration}'" },
  { "regex", type = "list", value = "RE", about = "a one-line format: '(?<host>\\S+) took (?<ms>\\d+)'" },
  { "where", type = "list", value = "EXPR", about = "only the records for which it is true: 'status >= 500'" },
  {
    "since",
    type = "moment",
    value = "TIME",
    about = "only records from then on: 2026-03-01, or 2h for that long ago",
  },
  { "until", type = "moment", value = "TIME", about = "only records before then" },
  { "sort", value = "COLUMN", about = "sort by it, largest first; 'COLUMN asc' for smallest first" },
  { "limit", type = "count", value = "N", about = "show N rows; 0 is all (default: 20 as text, otherwise all)" },
  { "output", short = "o", value = "NAME", about = "text, json, jsonl, csv, markdown, html or prometheus" },
  {
    "write",
    short = "w",
    type = "output",
    value = "FILE",
    about = "replace FILE with the output, which its extension picks",
  },
  { "table", value = "NAME", about = "which of the report's tables csv and jsonl give" },
  { "verbose", short = "v", type = "flag", about = "show every column and fact" },
  { "zone", value = "NAME", about = "the zone of stamps that have none, and of times shown (default: UTC)" },
  { "year", type = "count", value = "N", about = "the year of each file's first stamp, if stamps have none" },
  { "fail_if", value = "EXPR", about = "status 1 if it is true of a row or of the facts: 'errors > 100'" },
  { "strict", type = "flag", about = "status 2 if any line failed" },
  { "save", type = "output", value = "FILE", about = "save the tables as a store, which is an input like any other" },
  { "state", type = "output", value = "FILE", about = "read only what is new since the last run with this FILE" },
  { "accept_rules", type = "flag", about = "go on with --state although a rule has changed" },
  { "shard", type = "shard", value = "K/N", about = "read share K of N, to --save and merge with the others" },
  { "partial", type = "flag", about = "merge shards although some are missing" },
  { "follow", short = "f", type = "flag", about = "keep reading as the inputs grow, until Ctrl-C" },
  { "interval", type = "duration", value = "TIME", about = "how often --follow shows the report (default: 1s)" },
  { "threads", short = "j", type = "count", value = "N", about = "default: the CPUs that the process may use" },
  {
    "memory",
    type = "size",
    value = "SIZE",
    about = "the most that tables may take (default: half of what is allowed)",
  },
  { "rule_memory", type = "size", value = "SIZE", about = "the most that a rule may take (default: 256M)" },
  {
    "rule_time",
    type = "duration",
    value = "TIME",
    about = "the longest that one call of a rule may take (default: 10s)",
  },
  { "chunk_size", type = "count" },
  { "portable", type = "flag" },
  { "no_prefilter", type = "flag" },
}

---@type table<string, Option>
local core = {}
for _, option in ipairs(options.CORE) do
  core[option[1]], settings.declared[option[1]] = option, option
end

---@param name string
---@return string
function options.spelling(name)
  return "--" .. name:gsub("_", "-")
end

---@param name string
---@return boolean
function options.is_core(name)
  return core[name] ~= nil
end

---The files that the options in force will write.
---@return string[]
function options.written_files()
  local paths = { settings.values.state and settings.values.state .. ".lock" }
  for name, value in pairs(settings.values) do
    paths[#paths + 1] = (settings.declared[name] or {}).type == "output" and value or nil
  end
  return paths
end

---@param letter string
---@return string?
function options.long_name(letter)
  for _, option in ipairs(options.CORE) do
    if option.short == letter then
      return option[1]
    end
  end
  return nil
end

---An option of the core or of any rule. Rules are loaded only until one has it.
---@param name string
---@return Option
function options.get(name)
  if not settings.declared[name] then
    catalog.find("report", "top")
  end
  for _, what in ipairs { "report", "format", "output" } do
    local _ = settings.declared[name] or catalog.all(what)
  end
  if not settings.declared[name] then
    local known = {}
    for i, other in ipairs(sorted_keys(settings.declared)) do
      known[i] = options.spelling(other)
    end
    local hint = errors.suggest(options.spelling(name), known):match("^; did you.*")
    errors.raise(errors.USAGE, "there is no option %s%s", options.spelling(name), hint or "; see moonsift --help")
  end
  return settings.declared[name]
end

---Each gives the value, or nil and what was expected.
---@type table<string, fun(text: any): any, string?>
local CONVERT = {}

function CONVERT.flag(text)
  return types.convert("bool", text), "true or false"
end

function CONVERT.count(text)
  local count = types.convert("int", text)
  return count and count >= 0 and count < 1 << 31 and count or nil, "a whole number, 0 or more"
end

function CONVERT.shard(text)
  local shard, count = text:match("^(%d+)/(%d+)$")
  shard, count = math.tointeger(tonumber(shard or 0)), math.tointeger(tonumber(count or 0))
  local valid = shard and count and shard >= 1 and shard <= count and count <= 100000
  return valid and { shard, count } or nil, "K/N, from 1/N to N/N, with N up to 100000"
end

function CONVERT.moment(text)
  local ago = not tonumber(text) and text:find("%a") and types.convert("duration", (text:gsub("%s*ago$", "")))
  settings.counts_back = settings.counts_back or ago and true or false
  local moment = ago and native.now() - math.abs(ago) or types.convert("time", text)
  return moment, "a time such as 2026-03-01 or 2026-03-01T10:00, or how long ago, such as 2h"
end

function CONVERT.input(path)
  local text, problem = native.read_file(path)
  return text and { path = path, text = text:gsub("^\239\187\191", "") },
    "a file that can be read: " .. tostring(problem)
end

function CONVERT.list(value)
  return type(value) == "table" and value or { value }
end

---@param name string
---@param option Option
---@param text string|string[]
---@return any
local function convert(name, option, text)
  ---@type any, string?
  local value, expected = text, nil
  if CONVERT[option.type] then
    value, expected = CONVERT[option.type](text)
  elseif option.type and option.type ~= "output" then
    value, expected = types.convert(option.type, text), types.parse(option.type).expected
  end
  if
    option.choices
    and not ("\0" .. table.concat(option.choices, "\0") .. "\0"):find("\0" .. tostring(value) .. "\0", 1, true)
  then
    value, expected = nil, "one of " .. table.concat(option.choices, ", ")
  end
  if value == nil then
    errors.raise(errors.USAGE, "%s takes %s, not `%s`", options.spelling(name), expected, text)
  end
  return value
end

---Puts options given as text into force.
---@param given table<string, string|string[]>
---@param report? Rule whose own meaning of an option comes first
function options.use(given, report)
  settings.use { zone = given.zone }
  settings.counts_back = false
  local values = {}
  for _, name in ipairs(sorted_keys(given)) do
    local option = report and report.options and report.options[name] or options.get(name)
    values[name] = convert(name, option, given[name])
  end
  settings.use(values)
end

---An option that nothing in this run reads is a mistake, not something to pass over.
---@param rules Rule[] the report first
function options.check_all_used(rules)
  for _, name in ipairs(sorted_keys(settings.values)) do
    local used = core[name]
    for _, rule in pairs(rules) do
      used = used or rule.options and rule.options[name]
    end
    if not used then
      local owners = {}
      for _, what in ipairs { "report", "format", "output" } do
        for _, rule in ipairs(catalog.all(what)) do
          owners[#owners + 1] = rule.options and rule.options[name] and rule.name or nil
        end
      end
      errors.raise(
        errors.USAGE,
        "%s is for %s, which this run does not use",
        options.spelling(name),
        table.concat(owners, ", ")
      )
    end
  end
end

return options
