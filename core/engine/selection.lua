-- Choosing a run's report and leading format, and the tables that follow from them.
local Reader = require "engine.reader"
local catalog = require "script.catalog"
local detect = require "engine.detect"
local errors = require "script.errors"
local layouts = require "engine.layout"
local native = require "native"
local query = require "engine.query"
local settings = require "script.settings"
local sorted_keys = require "script.sorted_keys"

local selection = {}

---@param from string|string[]|nil
---@return string[]
local function kind_names(from)
  local names = {}
  for name in (type(from) == "table" and table.concat(from, ",") or from or ""):gmatch("[^,%s]+") do
    names[#names + 1] = name
  end
  return names
end

---The kinds that a report needs whatever the format; nil if it takes any.
---@param report? Rule
---@return table<string, boolean>?
local function fixed_kinds(report)
  local kinds = {}
  for _, name in ipairs(kind_names(report and report.over)) do
    kinds[name] = true
  end
  for _, spec in pairs(report and type(report.tables) == "table" and report.tables or {}) do
    for _, name in ipairs(kind_names(type(spec) == "table" and spec.from or nil)) do
      kinds[name] = true
    end
  end
  return next(kinds) and not kinds["*"] and kinds or nil
end

---The format that the user or the report settles on, or else those that could serve.
---@param report? Rule
---@return Rule? presumed
---@return Rule[]? candidates nil for any
local function candidate_formats(report)
  local values, kinds = settings.values, fixed_kinds(report)
  if values.pattern or values.regex or values.format or report and report.format then
    return Reader.format_named(values.format or report and report.format)
  elseif not kinds then
    return nil, nil
  end
  local candidates, known = {}, {}
  for _, format in ipairs(catalog.all("format")) do
    candidates[#candidates + 1] = detect.yields_any(format, kinds) and format or nil
    table.move(catalog.kinds(format), 1, #catalog.kinds(format), #known + 1, known)
  end
  if #candidates == 0 then
    local name = sorted_keys(kinds)[1]
    errors.mistake(
      assert(report).place,
      "no format yields `%s` records%s",
      name,
      errors.suggest(name, known):match("^; did.*") or ""
    )
  end
  return #candidates == 1 and candidates[1] or nil, candidates
end

---For text that nothing recognises: the format whose file the user named or, if they asked for nothing
---particular, the one for any text.
---@param lead Lead
---@param report? Rule
---@return Rule
local function last_resort(lead, report)
  local problems, path =
    catalog.problems(), native.printable(lead.unknown.path == "-" and "standard input" or lead.unknown.path)
  if problems[1] then
    errors.raise(errors.RULE, "%s", problems[1])
  elseif lead.unknown_format then
    errors.raise(
      errors.INPUT,
      "%s is in the format `%s`, which has no records for `%s`",
      path,
      lead.unknown_format.name,
      assert(report).name
    )
  end
  local plain = not report
    and not settings.values.by
    and not settings.values.show
    and not lead.unknown_head:find("[^\0]\0")
  for _, format in ipairs(catalog.all("format")) do
    if format.asked or plain and format.fallback then
      return format
    end
  end
  return errors.raise(
    errors.INPUT,
    "%s is in no known format; %s",
    path,
    detect.has_lone_cr(lead.unknown_head) and detect.LONE_CR
      or "name one with -F (see moonsift formats), or describe it with --pattern"
  )
end

---@class Selection: Lead
---@field report Rule
---@field presumed boolean
---@field layout? Layout the leading one, which a saved store can give in place of a file

---@param job Job
---@param count integer of the inputs
---@param report? Rule
---@return Selection
function selection.choose(job, count, report)
  local presumed, candidates = candidate_formats(report)
  local accepted = {}
  for _, format in ipairs(candidates or {}) do
    accepted[format] = true
  end
  local chosen = detect.lead(job, count, function(format)
    return not candidates or accepted[format]
  end, presumed) --[[@as Selection]]
  if not chosen.format and chosen.unknown then
    chosen.format, chosen.file, chosen.head = last_resort(chosen, report), chosen.unknown, chosen.unknown_head
    presumed = chosen.format
  end
  local values, format = settings.values, chosen.format
  local own = format and not (values.by or values.show or values.from) and format.report
  chosen.report = report or catalog.get("report", own or "top", own and format or nil)
  chosen.presumed = presumed ~= nil
  return chosen
end

---@param chosen Selection
---@return Layout?
local function leading_layout(chosen)
  local format, header = chosen.format, nil
  if format and format.header and chosen.head then
    native.allow(format.path)
    local ok, result = native.try(detect.header, format, chosen.head, chosen.file)
    header = ok and result or nil -- the reader will say what is wrong
  end
  return format and layouts.new(format, header)
end

---What a report may know of a format.
---@param format Rule
---@param layout Layout
---@return table
local function describe(format, layout)
  local kinds = catalog.kinds(format)
  local main = format.main or format.top and kind_names(format.top.from)[1] or kinds[1]
  local fields = {}
  for name, kind in pairs(layout.kinds) do
    fields[name] = { table.unpack(kind.names) }
  end
  local place = errors.key_place(format.place, "top")
  return {
    name = format.name,
    place = place,
    about = format.about,
    top = layout.top,
    main = main,
    kinds = kinds,
    fields = fields,
  }
end

---@param spec table
---@param context table
---@param chosen Selection
---@return string[]
local function kinds_of(spec, context, chosen)
  local report = chosen.report
  local format, names = context.format, kind_names(type(spec) == "table" and spec.from or nil)
  if #names == 0 or names[1] == "*" then
    return not format and {} or names[1] and { table.unpack(format.kinds) } or { format.main }
  end
  for _, name in ipairs(format and not fixed_kinds(report) and names or {}) do
    if not format.kinds[name] then
      errors.mistake(
        not settings.values.from and errors.text_place(spec.from, report, chosen.format),
        "the format `%s` has no `%s` records%s",
        format.name,
        name,
        errors.suggest(name, format.kinds)
      )
    end
  end
  return names
end

---@param chosen Selection
---@param context table for the report, which gains `format`
---@return Query[] tables
---@return table<string, boolean> kinds all that they take
function selection.tables(chosen, context)
  chosen.layout = chosen.layout or leading_layout(chosen)
  local report, format, layout = chosen.report, chosen.format, chosen.layout
  context.format = format and describe(format, layout --[[@as Layout]])
  native.allow(report.path)
  local specs = type(report.tables) == "function" and report.tables(context) or report.tables
  local tables, taken = {}, {}
  for i, name in ipairs(sorted_keys(specs)) do
    local kinds = kinds_of(specs[name], context, chosen)
    local request = {
      kinds = kinds,
      format = format,
      kind = layout and layout.kinds[kinds[1]],
      functions = Reader.functions(report, format),
    }
    tables[i] = query.new(name, specs[name], report, request)
    tables[i].streams = specs[name].stream
    for _, kind in ipairs(kinds) do
      taken[kind] = true
    end
  end
  if format and next(taken) and not detect.yields_any(format, taken) then
    errors.raise(
      errors.USAGE,
      "the format `%s` has no `%s` records for `%s`",
      format.name,
      sorted_keys(taken)[1],
      report.name
    )
  end
  return tables, taken
end

return selection
