-- The Lua behind moonsift.h. Each function gets the call's strings, and may return a code and a message.
local catalog = require "script.catalog"
local errors = require "script.errors"
local options = require "engine.options"
local search = require "script.search"

local api = {}

---@type table<string, string>
local given = {}
---@type string[]
local inputs = {}
---@type Document?
local kept

local function load_rules()
  catalog.use(search.rule_files { given.rules })
end

---@param strings string[]
function api.set(strings)
  local name = (strings[1] or ""):gsub("-", "_")
  load_rules()
  options.get(name)
  given[name] = strings[2]
end

---@param strings string[]
function api.add_input(strings)
  inputs[#inputs + 1] = strings[1]
end

---@param strings string[]
---@return integer code
---@return string? message
function api.run(strings)
  local Analysis, paths = require "engine.analysis", inputs
  inputs, kept = {}, nil
  load_rules()
  local report = strings[1] and catalog.get("report", strings[1])
  options.use(given, report)
  local analysis <close> = Analysis.open { report = report, inputs = paths }
  analysis:read()
  kept = analysis:document()
  return Analysis.status(kept)
end

---@param strings string[]
---@param outlet Outlet
function api.render(strings, outlet)
  if not kept then
    errors.raise(errors.USAGE, "there is no report to render; call moonsift_run first")
  end
  require("engine.render").document(kept, catalog.get("output", strings[1] or "text"), outlet, { columns = 0 })
end

---@param argv string[]
---@param console Console
---@return integer code
---@return string? message
function api.command(argv, console)
  return require("engine.command").run(argv, console, {})
end

return api
