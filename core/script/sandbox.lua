-- All that a rule can reach. There are no files, processes, coroutines, bytecode or finalizers.
local declare = require "script.declare"
local document = require "script.document"
local copy = require "script.copy"
local errors = require "script.errors"
local native = require "native"
local patterns = require "script.patterns"
local settings = require "script.settings"
local sorted_keys = require "script.sorted_keys"
local types = require "script.types"

local sandbox = {}

---The route of each kind that the format being read may emit. The reader sets it.
---@type table<string, integer>
sandbox.routes = {}

-- Strings share one metatable, so no rule may see or change it.
-- luacheck: globals string table
string.dump = nil
getmetatable("").__metatable = "string"

-- A C call cannot be stopped, so those that could run for hours without allocating are bounded here.
local repeat_string, move, MOST_MOVED = string.rep, table.move, 1 << 28

function string.rep(text, count, separator) ---@diagnostic disable-line: duplicate-set-field
  return repeat_string(text, text == "" and (separator or "") == "" and 0 or count, separator)
end

function table.move(from, first, last, ...) ---@diagnostic disable-line: duplicate-set-field
  if last - first >= MOST_MOVED or last >= math.maxinteger // 2 then
    errors.mistake(nil, "too many elements to move")
  end
  return move(from, first, last, ...)
end

---@param kind string
---@return fun(message: string, sample?: string, line?: integer)
local function noting(kind)
  return function(message, sample, line)
    native.note(kind, message, sample, line)
  end
end

local emit_record = native.emit

local SHARED = {
  assert = assert,
  error = error,
  ipairs = ipairs,
  next = next,
  pairs = pairs,
  pcall = native.try,
  rawequal = rawequal,
  rawget = rawget,
  rawlen = rawlen,
  select = select,
  tonumber = tonumber,
  tostring = tostring,
  type = type,
  getmetatable = getmetatable,
  setmetatable = function(object, metatable)
    if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
      errors.mistake(nil, "rules cannot use __gc")
    end
    return setmetatable(object, metatable)
  end,

  format = declare.format,
  report = declare.report,
  output = declare.output,
  line = declare.line,
  block = declare.block,
  split = declare.split,
  kind = declare.kind,
  pure = declare.pure,
  template = patterns.template,
  regex = patterns.regex,
  json_fields = patterns.json_fields,
  key_values = patterns.key_values,
  delimited = patterns.delimited,

  emit = function(kind, record, by, describe)
    local route = sandbox.routes[kind]
    if not route then
      local known = sorted_keys(sandbox.routes)
      errors.mistake(nil, "emit needs a kind { } that lists the fields of `%s`%s", kind, errors.suggest(kind, known))
    elseif type(record) == "userdata" then
      return native.emit_spool(route, record, by, describe)
    elseif type(record) ~= "table" then
      errors.mistake(nil, "emit takes a kind and a table of fields")
    end
    emit_record(route, record)
  end,
  fail = noting("failed"),
  warn = noting("warning"),
  damaged = noting("damage"),
  refuse = function(message)
    errors.raise(errors.INPUT, "%s", message)
  end,

  fact = document.fact,
  rows = document.rows,
  note = document.note,
  failure = document.failure,
  file = document.file,

  convert = types.convert,
  date = native.date,
  null = native.null,
  list = function(items)
    return setmetatable(items or {}, native.list_metatable)
  end,
  new_table = native.new_table,
  sorted_keys = sorted_keys,
  suggest = errors.suggest,
}

---Each rule gets its own copy of these, so that changing one harms no other rule.
local LIBRARIES = {
  math = math,
  string = string,
  table = table,
  utf8 = utf8,
  spools = {
    new = native.new_spool,
    merge = native.merge_spools,
    pair = native.pair_spools,
    read = native.read_spool,
    read_tagged = native.read_tagged,
  },
  json = { decode = native.decode, encode = native.encode },
  encode = {
    value = native.encode,
    row = native.encode_row,
    printable = native.printable,
    utf8 = native.valid_utf8,
    gzip = native.gzip,
    character_width = native.character_width,
  },
}

local Environment = { __metatable = "environment" }

function Environment.__index(environment, name)
  local value = SHARED[name] or LIBRARIES[name] and copy(LIBRARIES[name])
  value = value or name == "host_functions" and native.host_functions() or nil
  if value == nil then
    local known = sorted_keys(SHARED)
    table.move(sorted_keys(LIBRARIES), 1, 99, #known + 1, known)
    local near = errors.suggest(name, known):match("^; did you.*")
    errors.mistake(nil, "`%s` is not defined%s", name, near or (_G[name] and "; rules cannot use it" or ""))
  end
  rawset(environment, name, value)
  return value
end

function Environment.__newindex(_, name)
  errors.mistake(nil, "`%s` is not declared; write `local %s`", name, name)
end

---A new set of globals, with these on top of the shared ones.
---@param own table
---@param options fun(): table<string, Option>? the rule's own options, once it has loaded
---@return table
function sandbox.environment(own, options)
  own.options = settings.view(options)
  return setmetatable(own, Environment)
end

return sandbox
