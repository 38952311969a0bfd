-- The Lua behind moonsift.h. Each function gets the call's strings, and may return a code, a message and an answer.
local catalog = require "script.catalog"
local errors = require "script.errors"
local native = require "native"
local search = require "script.search"

local api = {}

---@class Setup all that outlives a run, as plain data
---@field options table<string, string|string[]>
---@field rule_paths string[]
---@field rules RuleFile[] those given as text
---@field inputs string[]
local setup = { options = {}, rule_paths = {}, rules = {}, inputs = {} }

---@type Kept?
local kept
---@type HostRun? one that is taking pushed bytes
local open_run
---An answer that the host may still be reading.
local last_answer

---@param text? string
---@param what string
---@return string
local function needed(text, what)
  return text or errors.raise(errors.USAGE, "the %s is NULL", what)
end

---@param list any[]
---@param more any[]
---@return any[]
local function joined(list, more)
  return table.move(more, 1, #more, #list + 1, table.move(list, 1, #list, 1, {}))
end

---Puts the host's limits in force for rules that load outside a run.
local function use_limits()
  local given = { rule_time = setup.options.rule_time, rule_memory = setup.options.rule_memory }
  require("engine.options").use(given)
  require("script.settings").allow("moonsift")
end

---The host's rules and the site's, with `first` ahead of them all.
---@param first RuleFile[]
local function use_rules(first)
  kept = nil
  use_limits()
  local paths = joined(setup.rule_paths, setup.options.rules --[[@as string[] ]] or {})
  catalog.use(joined(joined(first, setup.rules), search.rule_files(paths)))
end

---@return integer, nil, string
function api.export()
  last_answer = native.serialize(setup)
  return errors.OK, nil, last_answer
end

---@param strings string[]
function api.import(strings)
  setup = strings[1] and native.decode(strings[1]) or setup
end

---@param strings string[]
function api.set(strings)
  local options, name, value = require "engine.options", needed(strings[1], "option"):gsub("-", "_"), strings[2]
  local was_set = setup.options[name] ~= nil -- and can be cleared whatever has become of its rule
  if (value or not was_set) and not require("script.settings").declared[name] then
    use_rules {}
  end
  local repeats = (value or not was_set) and options.get(name).type == "list"
  setup.options[name] = repeats and value and joined(setup.options[name] --[[@as string[] ]] or {}, { value }) or value
end

---@param strings string[]
function api.load_rules(strings)
  use_rules(search.rule_files { needed(strings[1], "path") })
  catalog.problems()
  table.insert(setup.rule_paths, strings[1])
end

---@param strings string[]
function api.load_rule(strings)
  local name = needed(strings[1], "name"):gsub("%.lua$", "")
  local library = name:match("^lib/(.+)")
  local file = { name = library and library:gsub("/", ".") or name, path = name .. ".lua", asked = true }
  file.text, file.library = needed(strings[2], "source"), library and true
  local rules, before = { file }, setup.rules
  for _, other in ipairs(before) do
    rules[#rules + 1] = other.path ~= file.path and other or nil
  end
  use_rules { file }
  native.allow(file.path)
  local _ = library and catalog.run(file) or catalog.problems()
  setup.rules = rules
end

---@param strings string[]
function api.check_function_name(strings)
  if not needed(strings[1], "name"):find("^[%a_][%w_]*$") then
    errors.raise(errors.USAGE, "`%s` cannot name a function; use letters, digits and _", native.printable(strings[1]))
  end
  catalog.use {} -- a rule that is loaded has seen only the functions defined so far
end

---@param strings string[]
function api.add_input(strings)
  table.insert(setup.inputs, needed(strings[1], "path"))
end

---@param report? string
---@param pushed_name? string
---@return HostRun
local function new_run(report, pushed_name)
  local HostRun, inputs = require "engine.host_run", setup.inputs
  setup.inputs = {}
  use_rules(HostRun.rules())
  return HostRun.new(setup.options, report, inputs, pushed_name)
end

---@param strings string[]
---@return integer code
---@return string? message
function api.run(strings)
  local run <close> = new_run(strings[1])
  kept = run:finish()
  return kept.code, kept.message
end

---@param strings string[]
function api.begin(strings)
  open_run = new_run(strings[1], needed(strings[2], "name"))
end

---@param first_bytes string
function api.open(_, first_bytes)
  kept = nil
  assert(open_run):open(first_bytes)
end

function api.read()
  kept = nil
  assert(open_run):read()
end

---@param first_bytes? string until the format is settled
---@return integer code
---@return string? message
function api.peek(_, first_bytes)
  kept = nil
  kept = assert(open_run):peek(first_bytes)
  return kept.code, kept.message
end

---@param first_bytes? string until the format is settled
---@return integer code
---@return string? message
function api.finish(_, first_bytes)
  kept = nil
  kept = assert(open_run):finish(first_bytes)
  return kept.code, kept.message
end

function api.abandon()
  local _ <close> = open_run
  open_run = nil
end

---@return Kept
local function report()
  return kept or errors.raise(errors.USAGE, "there is no report; run one first")
end

---@param strings string[]
---@return integer, nil, any, boolean, boolean?
function api.fact(strings)
  return errors.OK, nil, report():fact(needed(strings[1], "name"))
end

---@param strings string[]
---@return integer, nil, integer
function api.rows(strings)
  return errors.OK, nil, #report():table(strings[1]).rows
end

---@param strings string[]
---@param row integer
---@return integer, nil, any, boolean, boolean?
function api.cell(strings, row)
  return errors.OK, nil, report():cell(strings[1], row, strings[2])
end

---@param strings string[]
---@param outlet Outlet
function api.render(strings, outlet)
  report():render(catalog.get("output", strings[1] or "text"), outlet)
end

---@param strings string[]
---@return integer, nil, any, boolean
function api.eval(strings)
  local source = needed(strings[1], "source")
  if not kept and not open_run then
    use_rules {}
    require("engine.host_run").use_options(setup.options)
  end
  local globals = kept and kept:globals() or { facts = {}, tables = {} }
  require("script.settings").allow("eval", kept and collectgarbage("count") * 1024)
  local file =
    { name = "eval", path = "eval", text = load("return " .. source, "", "t") and "return " .. source or source }
  local value = catalog.run(file, globals)
  last_answer = type(value) == "table" and native.serialize(value) or value
  return errors.OK, nil, last_answer, type(value) == "table"
end

---@param argv string[]
---@param console Console
---@return integer code
---@return string? message
function api.command(argv, console)
  kept = nil
  local from_paths = {}
  if setup.rule_paths[1] then
    local files = search.rule_files(setup.rule_paths) -- which ends with the site's, and the command adds those
    table.move(files, 1, #files - #search.rule_files {}, 1, from_paths)
  end
  return require("engine.command").run(argv, console, joined(setup.rules, from_paths))
end

return api
