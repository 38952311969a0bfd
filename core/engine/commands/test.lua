-- moonsift test [RULE...]
-- Run the examples of these rules, or of every rule.
--
-- A RULE is a name, a file or a folder. The status is 1 if an example fails, or if a rule that is named has none.
local Plan = require "engine.plan"
local catalog = require "script.catalog"
local counted = require("engine.accounts").counted
local errors = require "script.errors"
local examples = require "engine.authoring.examples"
local layouts = require "engine.layout"
local native = require "native"
local search = require "script.search"

local SORTS = { "format", "report", "output" }

---@param word string
---@return boolean
local function is_path(word)
  return word:find("/") ~= nil or word:find("%.lua$") ~= nil or word:find("^%.") ~= nil
end

---@param name string
---@param rules Rule[] gains those with the name
local function add_named(name, rules)
  local before, known = #rules, {}
  for _, what in ipairs(SORTS) do
    rules[#rules + 1] = catalog.find(what, name)
    table.move(catalog.names(what), 1, #catalog.names(what), #known + 1, known)
  end
  if #rules == before then
    local hint = native.stat(name .. ".lua") and ("; for the file here, write %s.lua"):format(name)
    errors.raise(errors.USAGE, "there is no rule `%s`%s", name, hint or errors.suggest(name, known))
  end
end

---Puts the rules at these paths ahead of all others.
---@param paths string[]
---@return RuleFile[] those that were added
local function add_to_catalog(paths)
  local found, others = search.rule_files(paths), catalog.site_files()
  local added = table.move(found, 1, #found - #search.rule_files {}, 1, {})
  catalog.use(table.move(others, 1, #others, #added + 1, { table.unpack(added) }))
  return added
end

---@param words string[]
---@return Rule[] rules
---@return table<Rule, boolean> named
local function chosen_rules(words)
  local paths, names, rules, named = {}, {}, {}, {}
  for _, word in ipairs(words) do
    table.insert((is_path(word) or (native.stat(word) or {}).kind == "folder") and paths or names, word)
  end
  for _, file in ipairs(add_to_catalog(paths)) do
    names[#names + 1] = not file.library and file.name or nil
  end
  for _, name in ipairs(names) do
    add_named(name, rules)
  end
  for _, rule in ipairs(rules) do
    named[rule] = rule.site or rule.is ~= "output"
  end
  if words[1] and not rules[1] then
    errors.raise(errors.USAGE, "there are no rules in %s", table.concat(paths, ", "))
  end
  for _, what in ipairs(words[1] and {} or SORTS) do
    table.move(catalog.all(what), 1, #catalog.all(what), #rules + 1, rules)
  end
  return rules, named
end

---@param rule Rule
---@param required boolean it must have examples
---@return string[] failures
local function failures_of(rule, required)
  if rule.is == "format" then
    Plan.check(layouts.new(rule), rule.functions or {})
  end
  if required and not next(rule.examples or {}) then
    return { "it has no `examples`" }
  end
  local failures = {}
  for i, example in ipairs(rule.examples or {}) do
    local ran, differences = native.try(examples.check, rule, example)
    differences = ran and differences or { (select(2, errors.describe(differences))) }
    if differences[1] then
      failures[#failures + 1] = ("example %d:\n  %s"):format(i, (table.concat(differences, "\n"):gsub("\n", "\n  ")))
    end
  end
  return failures
end

---@param invocation Invocation
---@return integer code
---@return string? message
return function(invocation)
  local out, rules, named = invocation.console.out, chosen_rules(invocation.words)
  local problems = catalog.problems()
  if problems[1] and not invocation.words[1] then
    errors.raise(errors.RULE, "%s", table.concat(problems, "\nmoonsift: "))
  end
  local total, failed = 0, 0
  for _, rule in ipairs(rules) do
    local count, failures = #(rule.examples or {}), failures_of(rule, named[rule])
    total, failed = total + count, failed + #failures
    if failures[1] then
      out:write(("FAIL  %s (%s)\n"):format(rule.name, rule.path))
      out:write("  " .. table.concat(failures, "\n"):gsub("\n", "\n  ") .. "\n")
    elseif count > 0 or rule.site then
      out:write(("%s  %s: %s\n"):format(count > 0 and "ok  " or "none", rule.name, counted(count, "example")))
    end
  end
  if #rules > 1 then
    out:write(("%s, %s\n"):format(counted(total, "example"), counted(failed, "failure")))
  end
  return failed > 0 and errors.CHECK_FAILED or errors.OK, counted(failed, "failure")
end
