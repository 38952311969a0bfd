-- moonsift explain [REPORT] [OPTIONS] INPUT
-- Show which format was detected, what its patterns matched, and where matching stopped.
--
-- It reads one file, and of a large text only the first 4 MiB. Use -F NAME to see why a format does not fit, and
-- --verbose to see more of everything.
local Reader = require "engine.reader"
local catalog = require "script.catalog"
local counted = require("engine.accounts").counted
local describe = require "engine.authoring.describe"
local detect = require "engine.detect"
local document = require "script.document"
local errors = require "script.errors"
local native = require "native"
local nearest = require "engine.authoring.nearest"
local settings = require "script.settings"
local sorted_keys = require "script.sorted_keys"
local trial = require "engine.authoring.trial"
local watch = require "engine.authoring.watch"

local SAMPLE, RECORDS, VALUES, LONGEST_VALUE, SHAPES_TRIED, MISSES = 4 << 20, 2000, 3, 32, 30, 3
local RANKS = { [0] = "a few lines fit", "general", "by its patterns", "by its own test" }
local ONE_THREAD = { threads = 1 }

---@class Sample
---@field path string
---@field text string
---@field cut boolean there is more
---@field rereadable boolean
---@field file File
---@field head string

---@param path string
---@return Sample
local function take_sample(path)
  local status = native.stat(path)
  if status and status.kind == "folder" then
    errors.raise(errors.USAGE, "%s is a folder; explain takes one of its files", path)
  end
  local text, problem = native.read_file(path, SAMPLE + 1)
  local rereadable = path ~= "-" and status ~= nil and status.kind == "file"
  local file, head
  if rereadable or text then
    file, head = trial.peek(rereadable and path or { path = path, text = text })
  end
  if not file then
    errors.raise(errors.INPUT, "%s: %s", path, problem)
  end
  -- A damaged file has no text here, and is left for the run to say so.
  return { path = path, text = text, cut = #(text or "") > SAMPLE, rereadable = rereadable, file = file, head = head }
end

---A file that is read whole, or whose bytes are not lines, cannot be sampled.
---@param sample Sample
---@param format Rule
---@return string|Pushed input
---@return boolean partial
local function input_for(sample, format)
  if sample.rereadable and (not sample.cut or format.read) then
    return sample.path, false
  end
  return { path = sample.path, text = sample.cut and sample.text:match("^.*\n") or sample.text }, sample.cut
end

---@param sample Sample
---@return Rule format
---@return string why
local function choose_format(sample)
  local values = settings.values
  if values.format or values.pattern or values.regex then
    return Reader.format_named(values.format), "the command line gives it"
  end
  local best = detect.best(sample.head, sample.file)
  if best then
    return best.format, best.why
  end
  for _, format in ipairs(catalog.all("format")) do
    if format.asked or format.fallback then
      return format, format.asked and "--rules names it, and no other fits" or "nothing else fits"
    end
  end
  return errors.raise(errors.INPUT, "%s is in no known format", sample.path), ""
end

---@param sample Sample
---@param chosen Rule
---@return Item
local function formats_tried(sample, chosen)
  local rows, silent = {}, {}
  for _, format in ipairs(catalog.all("format")) do
    local verdict, why = detect.judge(format, sample.head, sample.file)
    local outcome = format == chosen and "chosen" or verdict and "fits less well" or "does not fit"
    local row = { format = format.name, outcome = outcome, why = why, rank = verdict and RANKS[verdict.rank] }
    row.weight = verdict and verdict.weight
    if verdict or format == chosen or format.site or settings.values.verbose then
      table.insert(rows, format == chosen and 1 or #rows + 1, row)
    else
      silent[#silent + 1] = format.name
    end
  end
  rows[#rows + 1] = silent[1] and { format = counted(#silent, "other"), outcome = "do not fit", why = "see --verbose" }
  local columns = "format, outcome, why" .. (rows[2] and rows[2].rank and ", rank, weight" or "")
  return document.rows { "formats", rows, title = "Formats tried", columns = columns, whole = true, chart = false }
end

---@param matching Shares
---@param total integer
---@return Item?
local function pattern_shares(matching, total)
  local rows = {}
  for i, count in ipairs(matching.counts) do
    local line = matching.lines[i]
    local row = { lines = count, share = count / math.max(total, 1), kind = line and line.kind }
    row.rule = line and line.place and line.place:match("[^/]*$") or nil
    row.pattern = line and (line.pattern.source or line.pattern.form) or "(no pattern)"
    rows[#rows + 1] = (line or count > 0) and row or nil
  end
  local columns = "lines, share:ratio, kind, rule, pattern"
  return matching.lines[1]
    and document.rows { "patterns", rows, title = "Patterns", columns = columns, whole = true, chart = false }
end

---@param matching Shares
---@param path string
---@param items Item[]
local function add_misses(matching, path, items)
  local misses, by_cause = {}, {}
  for i = 1, math.min(#matching.unmatched, SHAPES_TRIED) do
    local unmatched = matching.unmatched[i]
    local miss = nearest.find(matching.lines, unmatched.text)
    local cause = miss and miss.score > 1 and tostring(miss.line) .. miss.expected or i
    if by_cause[cause] then
      by_cause[cause].count = by_cause[cause].count + unmatched.count
    elseif miss then
      by_cause[cause], misses[#misses + 1], unmatched.shown = unmatched, unmatched, nearest.show(miss, unmatched.text)
    end
  end
  for i = 1, settings.values.verbose and #misses or math.min(#misses, MISSES) do
    local like = misses[i].count > 1 and (", or %s like it"):format(counted(misses[i].count - 1, "line")) or ""
    local heading = ("No pattern took %s:%d%s:\n"):format(path, misses[i].line, like)
    items[#items + 1] = document.note(heading .. misses[i].shown)
  end
end

---@param rows table[]
---@param name string
---@return number filled
---@return string values
local function survey(rows, name)
  local filled, seen, values = 0, {}, {}
  for _, row in ipairs(rows) do
    local value = row[name]
    local text = value ~= nil and #values < VALUES and native.encode(value)
    filled = filled + (value ~= nil and 1 or 0)
    if text and not seen[text] then
      seen[text], values[#values + 1] = true, #text > LONGEST_VALUE and text:sub(1, LONGEST_VALUE) .. "..." or text
    end
  end
  return filled / #rows, native.valid_utf8(table.concat(values, ", "))
end

---@param layout Layout
---@param records fun(kind: string): Document
---@param warnings table<string, boolean> gains those of converting the fields
---@return Item
local function fields_found(layout, records, warnings)
  local rows = {}
  for _, kind in ipairs(catalog.kinds(layout.format)) do
    local found, types = records(kind), describe.field_types(layout, layout.kinds[kind])
    for _, column in ipairs(found.main.rows[1] and found.main.columns or {}) do
      local row = { kind = kind, field = column.name, type = types[column.name] or "text" }
      row.filled, row.values = survey(found.main.rows, column.name)
      rows[#rows + 1] = row
    end
    for _, warning in ipairs(found.warnings) do
      warnings[warning] = true
    end
  end
  local columns, title = "kind, field, type, filled:ratio, values", "Fields (in bytes, seconds and Unix time)"
  return document.rows { "fields", rows, title = title, columns = columns, whole = true, chart = false }
end

---@param invocation Invocation
---@return integer
return function(invocation)
  local words = invocation.words
  local report = words[2] and catalog.find("report", words[1]) and catalog.get("report", table.remove(words, 1)) or nil
  if #words ~= 1 then
    errors.raise(errors.USAGE, "explain takes one file, or - for standard input")
  end
  local problems, sample = catalog.problems(), take_sample(words[1])
  local format, why = choose_format(sample)
  local input, partial = input_for(sample, format)
  local forced = { format = not settings.values.pattern and not settings.values.regex and format.name }
  local function run(chosen_report, more)
    local given = { invocation.options, trial.UNSHOWN, ONE_THREAD, forced, more }
    return (trial.run { inputs = { input }, options = given, report = chosen_report })
  end
  local function records(kind)
    local given = { where = false, by = false, show = false }
    for name in pairs(report and report.options or {}) do
      given[name] = false
    end
    given.from, given.limit = kind, RECORDS
    return run(catalog.get("report", "records"), given)
  end
  local matching = watch.matching(function()
    return records(false)
  end)
  local result, costs = watch.costs(format, function()
    return run(report)
  end)
  local counts, warnings = result.input, {}
  local items = {
    document.fact { "format", format.name },
    document.fact { "why", why },
    document.fact { "rule", format.site and format.path or nil },
    document.fact { "read", partial and "only the first 4 MiB" or "all of it" },
    document.fact { "lines", not format.binary and counts.lines or nil },
    document.fact { "records", counts.records },
    document.fact { "ignored", not format.binary and counts.ignored or nil },
    document.fact { "failed", counts.failed },
    formats_tried(sample, format),
  }
  items[#items + 1] = pattern_shares(matching, counts.lines)
  items[#items + 1] = matching.layout and fields_found(matching.layout, records, warnings)
  add_misses(matching, sample.path, items)
  local title = ("Functions that `%s` called"):format(result.report)
  items[#items + 1] = document.rows { "functions", costs, title = title, columns = "function, calls, seconds:duration" }
  for _, warning in ipairs(next(warnings) and {} or result.warnings) do
    warnings[warning] = true
  end
  for _, problem in ipairs(problems) do
    warnings["a rule was not loaded: " .. problem] = true
  end
  local explained = { report = "explain", format = format.name, input = counts, items = items }
  explained.warnings = sorted_keys(warnings)
  require "engine.authoring.present"(explained, invocation.console)
  return errors.OK
end
