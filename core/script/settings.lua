-- The options in force, as rules see them, and the limits that follow from them.
local errors = require "script.errors"
local native = require "native"
local sorted_keys = require "script.sorted_keys"

local settings = {}

---@class Option
---@field about string
---@field type? string "flag", "list" (repeatable), "input", "output" or a field type; by default text
---@field value? string the value's name in the help
---@field default? any
---@field choices? string[]
---@field short? string

local DEFAULT_RULE_MEMORY, DEFAULT_RULE_SECONDS = 256 << 20, 10

---Converted values, by name with underscores.
---@type table<string, any>
settings.values = {}

---Whether a time among them was given as how long ago.
settings.counts_back = false

---The options of every rule loaded so far, so that a shared library can read those that it declares for them.
---@type table<string, Option>
settings.declared = {}

---@param values table<string, any>
function settings.use(values)
  settings.values = values
  if not native.configure(values.zone, values.portable) then
    errors.raise(errors.USAGE, "there is no zone `%s`; give a name such as Europe/Paris, or +01:00", values.zone)
  end
end

---The `options` of a rule's environment.
---@param own fun(): table<string, Option>?
---@return table
function settings.view(own)
  return setmetatable({}, {
    __metatable = "options",
    __index = function(_, name)
      local value = settings.values[name]
      if value ~= nil then
        return value
      end
      local option = (own() or {})[name] or settings.declared[name]
      if not option then
        errors.mistake(nil, "there is no option `%s`%s", name, errors.suggest(name, sorted_keys(settings.declared)))
      end
      return option.default
    end,
    __newindex = function()
      errors.mistake(nil, "options cannot be changed")
    end,
  })
end

local BYTES_PER_SECOND = 4 << 20

---More than any run's own limit on memory, which is then the one that holds.
settings.ANY_MEMORY = 1 << 60

---Gives the rule that runs next a fresh budget, on top of data that it is handed.
---@param rule string
---@param handed? number bytes of that data
---@param earned? number memory, if it does not follow from that
function settings.allow(rule, handed, earned)
  local values = settings.values
  local seconds = (values.rule_time or DEFAULT_RULE_SECONDS) + (handed or 0) // BYTES_PER_SECOND
  native.allow(rule, seconds, values.rule_memory or DEFAULT_RULE_MEMORY, earned or (8 * (handed or 0)), values.memory)
end

return settings
