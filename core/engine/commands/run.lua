-- moonsift run SCRIPT.lua [ARG...]
-- Run a script that has the analyzer as a library.
--
-- Besides the words of rules, it has print, arg, analyze, aggregate and read_file. It may return a list of facts,
-- rows and notes, or what analyze gave, to be shown as a report is. Options for moonsift go before the script's name.
local Analysis = require "engine.analysis"
local building = require "engine.building"
local catalog = require "script.catalog"
local declare = require "script.declare"
local errors = require "script.errors"
local native = require "native"
local patterns = require "script.patterns"
local settings = require "script.settings"
local trial = require "engine.authoring.trial"

---@class ScriptRun
---@field path string
---@field invocation Invocation
---@field adopted integer how many rules the script has made
---@field code integer the worst status of its analyses
---@field message? string
local ScriptRun = {}
ScriptRun.__index = ScriptRun

local YEAR = 365 * 86400
local AGGREGATE_KEYS = {
  by = "string",
  show = "string",
  where = "string",
  sort = "string",
  limit = "number",
  types = "table",
}

---A script is the user's own, so it has no limit of time unless one is asked for.
function ScriptRun:resume()
  local values = settings.values
  local earned = values.rule_memory and 0 or settings.ANY_MEMORY
  native.allow(self.path, values.rule_time or YEAR, values.rule_memory or 0, earned, values.memory)
end

---@param what "format"|"report"
---@param given string|Rule|nil a name, or a rule that the script made
---@return Rule?
function ScriptRun:rule(what, given)
  if type(given) ~= "table" then
    return given and catalog.get(what, given)
  elseif given.is ~= what then
    errors.mistake(nil, "`%s` is a name or a %s { }", what, what)
  elseif not given.name then
    self.adopted = self.adopted + 1
    catalog.adopt(given, "script" .. self.adopted)
  end
  return given
end

---@param document Document
---@return table
local function result_of(document)
  local result = { facts = {}, tables = {}, notes = {}, items = document.items, input = document.input }
  result.format, result.rows = document.format, document.main and document.main.rows or {}
  for _, item in ipairs(document.items) do
    if item.is == "fact" then
      result.facts[item.name] = item.value
    elseif item.is == "rows" then
      result.tables[item.name] = item.rows
    else
      table.insert(result.notes, item.text)
    end
  end
  return result
end

---@param request table inputs, and options by name
---@return table
function ScriptRun:analyze(request)
  if type(request) ~= "table" or #request == 0 then
    errors.mistake(nil, 'analyze takes inputs and options: analyze { "access.log", by = "client" }')
  end
  local given, inputs = {}, {}
  for key, value in pairs(request) do
    if type(key) == "string" then
      given[key] = value
    else
      inputs[key] = type(value) == "table" and { path = value.path or "text", text = tostring(value.text) } or value
    end
  end
  local report, format = self:rule("report", given.report), self:rule("format", given.format)
  given.report, given.format, given.threads = nil, format and format.name, self.adopted > 0 and 1 or given.threads
  local options = { self.invocation.options, trial.UNSHOWN, given }
  local document, text = trial.run { inputs = inputs, options = options, report = report }
  require("engine.command").tell(self.invocation.console, document.warnings)
  local code, message = Analysis.status(document)
  if code == errors.INCOMPLETE then
    self.code, self.message = code, message
  end
  local result = result_of(document)
  result.text = text ~= "" and text or nil
  return result
end

---@param records table[]|fun(): table?
---@param spec table
---@return table[] rows
function ScriptRun:aggregate(records, spec)
  errors.check_keys("aggregate", spec, AGGREGATE_KEYS)
  local lines, request = {}, { report = "top" }
  for first, second in table.unpack(type(records) == "function" and { records } or { ipairs(records) }) do
    lines[#lines + 1] = native.encode(second or first) .. "\n"
  end
  for key, value in pairs(spec) do
    request[key] = key ~= "types" and value or nil
  end
  request[1] = { path = "the records", text = table.concat(lines) }
  request.format =
    declare.format { every_line = true, declare.line { "record", patterns.json_fields(), types = spec.types } }
  request.format.detect = function()
    return false
  end
  return self:analyze(request).rows
end

---Wraps a method for the script. A mistake in what it was given is blamed on the script's line.
---@param method function
---@return function
function ScriptRun:offer(method)
  return function(...)
    local ok, result = native.try(method, self, ...)
    self:resume()
    if not ok then
      local code, message = errors.describe(result)
      return code == errors.USAGE and errors.mistake(nil, "%s", message) or error(result, 0)
    end
    return result
  end
end

---@return table
function ScriptRun:globals()
  local words = self.invocation.words
  return {
    arg = table.move(words, 1, #words, 0, {}),
    analyze = self:offer(ScriptRun.analyze),
    aggregate = self:offer(ScriptRun.aggregate),
    read_file = function(path)
      return native.read_file(path)
    end,
    print = function(...)
      local texts = table.pack(...)
      for i = 1, texts.n do
        texts[i] = tostring(texts[i])
      end
      self.invocation.console.out:write(table.concat(texts, "\t") .. "\n")
    end,
  }
end

---@param invocation Invocation
---@return integer code
---@return string? message
return function(invocation)
  local path = invocation.words[1] or errors.raise(errors.USAGE, "give a script: moonsift run SCRIPT.lua [ARG...]")
  local text, problem = native.read_file(path)
  if not text then
    errors.raise(errors.USAGE, "cannot read %s: %s", path, problem)
  end
  catalog.problems()
  local script = setmetatable({ path = path, invocation = invocation, adopted = 0, code = errors.OK }, ScriptRun)
  script:resume()
  local file = { name = "script", path = path, text = text }
  local returned = catalog.run(file, script:globals(), table.unpack(invocation.words, 2))
  if type(returned) ~= "table" then
    return script.code, script.message
  elseif returned.is == "format" or returned.is == "report" or returned.is == "output" then
    errors.raise(errors.USAGE, "%s is a %s, not a script; use it with --rules %s", path, returned.is, path)
  end
  local document = { report = "run", items = {}, input = returned.input, format = returned.format }
  local owner = { is = "report", name = "run", path = path, place = path, site = true }
  building.add_items(owner, returned.items or returned.is and { returned } or returned, document --[[@as Document]])
  require "engine.authoring.present"(document, invocation.console)
  if script.code == errors.OK then
    return Analysis.status(document --[[@as Document]])
  end
  return script.code, script.message
end
