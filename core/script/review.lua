-- Mistakes in a site's rule that nothing else would notice, because the rule would run and quietly find less.
local errors = require "script.errors"
local sorted_keys = require "script.sorted_keys"
local types = require "script.types"

local review = {}

local OPTION_TYPES = { "flag", "list", "input", "output", "count", "moment" }
local REGEX_CLASSES = { d = "\\d", s = "\\s", S = "\\S", w = "\\w", a = "[A-Za-z]" }

---@param line Line
---@return Pattern[]
local function patterns_of(line)
  local all = { line.pattern }
  for _, split in ipairs(line.splits) do
    table.move(split.patterns, 1, #split.patterns, #all + 1, all)
  end
  return all
end

---Each of the three pattern languages is easily written where another is meant.
---@param pattern Pattern
local function check_language(pattern)
  local source = pattern.source or ""
  if pattern.form == "template" then
    local at = source:find("%(%?P?<%a") or source:find("\\[dSsw][+*]")
    if at then
      local advice = "this is a template, but looks like a regex; write regex [[...]]%s"
      errors.mistake(pattern.place, advice, errors.caret(source, at))
    end
  elseif pattern.form == "regex" then
    local at, class = source:match("()%%([dsSwa])[+*]")
    if at and source:sub(at - 1, at - 1) ~= "\\" then
      local advice = "%%%s is for Lua's patterns; a regex has %s, and \\%% for a percent sign%s"
      errors.mistake(pattern.place, advice, class, REGEX_CLASSES[class], errors.caret(source, at))
    end
  end
end

---@param set table<any, any>
---@param more? table<string, any>
local function add_names(set, more)
  for name in pairs(more or {}) do
    set[name] = true
  end
end

---@param owner Rule|Line
---@param known table<string|boolean, boolean> the key `true` stands for any name
local function check_types(owner, known)
  for _, name in ipairs(known[true] and {} or sorted_keys(owner.types or {})) do
    if not known[name] then
      local hint = errors.suggest(name, sorted_keys(known))
      errors.mistake(errors.key_place(owner.place, name), "`types` names `%s`, which is not a field%s", name, hint)
    end
  end
end

---@param format Rule
function review.format(format)
  local shared, kinds, partial = {}, {}, format.extends or format.layout
  add_names(shared, format.fields)
  for _, item in ipairs(format) do
    kinds[item.kind or item.is == "kind" and item[1] or false] = true
    for name in (item.is == "kind" and table.concat(item, ",", 2) or ""):gmatch("([^,:%s]+)[^,]*") do
      shared[name] = true
    end
  end
  local anywhere = { [true] = partial and true }
  add_names(anywhere, shared)
  for _, line in ipairs(format) do
    if line.is == "line" then
      local known = { [true] = format.extends and true }
      for _, pattern in ipairs(patterns_of(line)) do
        check_language(pattern)
        add_names(known, pattern:prepare().slots)
        known[true] = known[true] or pattern.open
      end
      add_names(known, line.fields)
      add_names(known, shared)
      check_types(line, known)
      add_names(anywhere, known)
    end
  end
  check_types(format, anywhere)
  if format.main and not kinds[format.main] and not partial then
    local hint = errors.suggest(format.main, sorted_keys(kinds))
    errors.mistake(errors.key_place(format.place, "main"), "the format has no `%s` records%s", format.main, hint)
  end
end

---@param rule Rule
function review.options(rule)
  local known = types.names()
  table.move(OPTION_TYPES, 1, #OPTION_TYPES, #known + 1, known)
  for name, option in pairs(rule.options or {}) do
    local word = (option.type or "text"):match("^%S*")
    if not (" " .. table.concat(known, " ") .. " "):find(" " .. word .. " ", 1, true) then
      local hint = errors.suggest(word, known)
      errors.mistake(errors.key_place(rule.place, name), "an option cannot have the type `%s`%s", word, hint)
    end
  end
end

return review
