-- A worker's Lua half: it plans for each input's format, and takes that format's state from start to finish.
local Plan = require "engine.plan"
local catalog = require "script.catalog"
local choice = require "engine.choice"
local detect = require "engine.detect"
local errors = require "script.errors"
local layouts = require "engine.layout"
local native = require "native"
local sandbox = require "script.sandbox"
local settings = require "script.settings"
local sorted_keys = require "script.sorted_keys"

---@class Orders what every worker is told
---@field rules RuleFile[]
---@field values table<string, any> the options
---@field report string
---@field output? string that records are streamed to
---@field tables Query[]
---@field kinds table<string, boolean> those that the tables take
---@field lead? string the leading format
---@field presumed? boolean the user or the report chose it
---@field settled? integer an input that is known to be in it
---@field skipped? table<string, string> by path, why the leading format leaves a file of a folder alone
---@field single boolean there is one input

---@class Reader
---@field orders Orders
---@field private lead? Rule
---@field private plans table<string, Plan> by key
---@field states table<Rule|integer, table> by format for a run, and by input for a file that is growing
---@field private real_states? table during a preview
---@field private real_run_keys? string[]
---@field run_keys string[] a plan for each format with state per run
---@field private files table<string, integer> how many each format read
---@field private empty integer
local Reader = {}
Reader.__index = Reader

local SAMPLE, HEAD = 16384, 65000

---The format with this name, which for --pattern and --regex is made from the options.
---@param name string
---@return Rule
function Reader.format_named(name)
  local values = settings.values
  if not values.pattern and not values.regex then
    return catalog.get("format", name)
  end
  local format = { is = "format", name = "pattern", path = "the pattern", place = "the pattern" }
  local patterns = require "script.patterns"
  for _, form in ipairs { { patterns.template, values.pattern }, { patterns.regex, values.regex } } do
    for _, source in ipairs(form[2] or {}) do
      local pattern = form[1](source, false)
      table.insert(
        format,
        { is = "line", kind = "line", place = false, pattern = pattern, splits = {}, types = {}, fields = {} }
      )
    end
  end
  return format
end

---The functions that expressions may call.
---@param report Rule
---@param format? Rule
---@return table<string, function>
function Reader.functions(report, format)
  local functions = native.host_functions()
  for _, defined in ipairs { format and format.functions or {}, report.functions or {} } do
    for name, compute in pairs(defined) do
      functions[name] = compute
    end
  end
  return functions
end

---How long a format's state lasts, which may depend on the kinds that are read.
---@param format Rule
---@param kinds table<string, boolean>
---@return string?
function Reader.settle_state(format, kinds)
  if format.choose_state then
    format.state = format.choose_state(kinds) == "file" and "file" or "run"
  end
  return format.state
end

---@param orders Orders|string serialized for a Lua state that does not have the rules and options yet
---@return Reader
function Reader.new(orders)
  if type(orders) == "string" then
    orders = native.decode(orders)
    settings.use(orders.values)
    settings.allow("moonsift")
    catalog.use(orders.rules)
  end
  local self = { orders = orders, plans = {}, states = {}, run_keys = {}, files = {}, empty = 0 }
  self.lead = orders.lead and Reader.format_named(orders.lead)
  return setmetatable(self, Reader)
end

---@return string
function Reader:serialized_orders()
  return native.serialize(self.orders)
end

---A name that the query got wrong can be refused at once, unless another input might have it.
---@param plan Plan
function Reader:check_names(plan)
  for _, name in ipairs(sorted_keys(plan.asked)) do
    if #plan.asked[name] == 0 and (self.orders.single or self.orders.presumed and not plan.layout.format.header) then
      require("engine.accounts").unknown_field(name, self:known_fields(), self.orders.kinds, plan.asked[name].place)
    end
  end
end

---@param key string serialized {format, header}
---@return Plan
function Reader:plan(key)
  if not self.plans[key] then
    local orders, name, header = self.orders, table.unpack((native.decode(key)))
    local format = self.lead and self.lead.name == name and self.lead or catalog.get("format", name)
    local layout = layouts.new(format, header)
    local request =
      { tables = orders.tables, functions = Reader.functions(catalog.get("report", orders.report), format) }
    request.stream = orders.output
      and (catalog.get("report", orders.report).stream or catalog.get("output", orders.output).stream)
    native.allow(format.path)
    if format.site then
      Plan.check(layout, request.functions)
    end
    self.plans[key] = Plan.new(layout, request, native.head(SAMPLE))
    self:check_names(self.plans[key])
  end
  return self.plans[key]
end

---@param plan Plan
---@param state? table
local function attach(plan, state)
  sandbox.routes = plan.routes
  native.attach(plan.native, state)
end

---Calls one of a format's functions on a whole file. If it refuses that file, the others are still read.
---@param compute function
---@param ... any
---@return boolean accepted
---@return any result
local function try_on_file(compute, ...)
  local ok, result = native.try(compute, ...)
  if not ok then
    local code, message = errors.describe(result)
    if code ~= errors.INPUT then
      error(result, 0)
    end
    native.note("damage", message)
  end
  return ok, result
end

---@param format Rule
---@param file File
---@param start string
local function check_line_ends(format, file, start)
  local may_lack_newlines = not format.binary and not file.guest and (start:find("\n", 1, true) or #start) == #start
  if may_lack_newlines and detect.has_lone_cr(native.head()) then
    native.note("warning", detect.LONE_CR)
  end
end

---@param format Rule
---@param file File
---@return string? key
---@return integer? header_bytes
function Reader:key_for(format, file)
  if not format.header then
    format.plain_key = format.plain_key or native.serialize { format.name }
    return format.plain_key, 0
  elseif not native.head(choice.GLANCE):find("%S") and not file.long then
    self.empty = self.empty + 1
    return nil
  elseif file.guest and not native.try(detect.header, format, native.head(), file) then
    return nil -- the shard that owns it says why
  end
  local ok, header = try_on_file(detect.header, format, native.head(), file)
  if ok and type(header) ~= "table" then
    errors.mistake(format.place, "`header` must return a table, or call refuse()")
  end
  if ok and header.lone_cr then
    native.end_lines_at_cr()
  end
  local skip = ok and header.skip or 0
  return ok and native.serialize { format.name, header } or nil, skip
end

---@param format Rule
---@param key string
---@param file File
---@return table?
function Reader:state_for(format, key, file)
  local owner = format.state == "run" and format or file.index
  if format.state and not self.states[owner] then
    self.states[owner] = format.start and format.start(file, self.orders.kinds) or {}
    table.insert(self.run_keys, format.state == "run" and key or nil)
  end
  return self.states[owner]
end

---@param file File
---@param key? string set if this input has been read from before
---@param alone boolean no other worker is reading
---@param growing boolean there will be another round
---@return "read"|"deferred"|"skipped"
function Reader:read(file, key, alone, growing)
  local open = growing and not file.ending
  if open and not key and not native.head():find("\n") and #native.head() < HEAD then
    return "read" -- too little has come to tell the format by
  end
  local format, why, skip = key and self:plan(key).layout.format, nil, 0
  local start = key and "" or native.head(choice.GLIMPSE)
  if not format then
    format, why = choice.format_of(self.orders, self.lead, file, start)
  end
  local lasts = format and Reader.settle_state(format, self.orders.kinds)
  if file.guest and (not format or format.state or format.read) then
    return "skipped" -- another shard has the whole file
  elseif not format then
    if native.head():find("%S") or file.long then
      why = why or "in no known format"
      native.note(file.named and "damage" or "skipped", file.named and "not read: it is " .. why or why)
    else
      self.empty = self.empty + 1
    end
    return "skipped"
  elseif open and format.read then
    return "read" -- it can only be read whole
  elseif not alone and (lasts == "run" or lasts and growing) then
    return "deferred"
  elseif #self.run_keys == 0 and not growing then
    settings.allow(format.path)
  end
  if not key then
    if format.binary and file.marked_head then
      native.keep_mark()
    end
    key, skip = self:key_for(format, file)
    check_line_ends(format, file, start)
    self.files[format.name] = (self.files[format.name] or 0) + 1
  end
  if not key then
    return "skipped"
  end
  local plan = self:plan(key)
  native.allow(format.path)
  attach(plan, nil)
  native.begin(key, skip, not format.state and not format.read)
  local state = self:state_for(format, key, file)
  attach(plan, state)
  if format.read then
    local cursor <close> = native.cursor(not format.binary)
    try_on_file(format.read, state, cursor, file)
  else
    native.scan(format.state)
  end
  if format.state == "file" and not open then
    self.states[file.index] = nil
    try_on_file(format.finish or type, state)
  end
  return "read"
end

---Takes a share of the chunks of an input that another worker opened.
---@param key string
function Reader:help(key)
  local plan = self:plan(key)
  settings.allow(plan.layout.format.path)
  attach(plan, nil)
  native.scan()
end

---Ends the formats whose state lasts for the run.
function Reader:finish()
  for _, key in ipairs(self.run_keys) do
    local plan = self:plan(key)
    local format = plan.layout.format
    native.allow(format.path)
    attach(plan, self.states[format])
    if format.finish then
      format.finish(self.states[format])
    end
    format.finished = self.states[format]
  end
end

---@param value any
---@param copies table<table, table>
---@return any
local function deep_copy(value, copies)
  if getmetatable(value) == "spool" then
    copies[value] = copies[value] or value:copy()
    return copies[value]
  elseif type(value) == "table" and not copies[value] then
    copies[value] = {}
    for key, member in next, value do
      copies[value][copies[key] or key] = deep_copy(member, copies)
    end
    debug.setmetatable(copies[value], debug.getmetatable(value))
  end
  return type(value) == "table" and copies[value] or value
end

---Lets the states be finished for a look, by setting the real ones aside.
function Reader:begin_preview()
  self.real_states, self.states = self.states, deep_copy(self.states, {})
  self.real_run_keys, self.run_keys = self.run_keys, deep_copy(self.run_keys, {})
end

function Reader:end_preview()
  self.states, self.real_states = self.real_states or self.states, nil
  self.run_keys, self.real_run_keys = self.real_run_keys or self.run_keys, nil
end

---The fields of each kind that was planned for; for an open kind, those of the first records.
---@return table<string, table<string, boolean>>
function Reader:known_fields()
  local known = {}
  for _, plan in pairs(self.plans) do
    for name, kind in pairs(plan.layout.kinds) do
      known[name] = known[name] or {}
      for field in pairs(kind.has) do
        known[name][field] = true
      end
    end
    for _, line in ipairs(plan.layout.lines) do
      for text in (line.kind and line.pattern.open and plan.sample or ""):gmatch("[^\r\n]+") do
        for field, value in pairs(line.pattern:split(text) or {}) do
          known[line.kind][tostring(field)] = true
          for inner in pairs(type(value) == "table" and value or {}) do
            known[line.kind][field .. "." .. inner] = true
          end
        end
      end
    end
  end
  return known
end

---@class Summary
---@field files table<string, integer>
---@field empty integer
---@field units table<string, string>
---@field found table<string, boolean> each field that the query names
---@field left_out table<string, boolean>
---@field zone_used? boolean a stamp had no zone
---@field known? table<string, table<string, boolean>> only if some field was not found

---@return string serialized Summary
function Reader:summary()
  local summary = { files = self.files, empty = self.empty, units = {}, found = {}, left_out = {} }
  summary.zone_used = native.zone_used()
  for _, plan in pairs(self.plans) do
    for name in pairs(plan.asked) do
      summary.found[name] = summary.found[name] or plan:found(name)
    end
    for _, part in ipairs { "units", "left_out" } do
      for key, value in pairs(plan[part]) do
        summary[part][key] = value
      end
    end
  end
  for _, found in pairs(summary.found) do
    summary.known = summary.known or not found and self:known_fields() or nil
  end
  return native.serialize(summary)
end

return Reader
