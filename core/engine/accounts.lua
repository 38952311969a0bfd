-- Accounting for every line and file of a run, in words.
local errors = require "script.errors"
local native = require "native"
local settings = require "script.settings"
local sorted_keys = require "script.sorted_keys"

local accounts = {}

---@class Accounts
---@field input table the counts that documents carry
---@field warnings string[]
---@field units table<string, string>
---@field formats string[] those that were read
---@field used integer lines that some pattern took

---@param count integer
---@param noun string
---@return string
function accounts.counted(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

local counted = accounts.counted

---@param name string
---@param known table<string, table<string, boolean>> fields by kind
---@param kinds table<string, boolean> those being read
---@param place? string|false where the name was written
---@param warning? string one from the reading, which may be the cause
function accounts.unknown_field(name, known, kinds, place, warning)
  place = errors.at_site(place) and place
  local fields = {}
  for _, kind in ipairs(sorted_keys(known)) do
    if known[kind][name] and not kinds[kind] then
      local advice = place and 'add from = "%s"' or "add --from %s"
      errors.mistake(place, "only `%s` records have the field `%s`; " .. advice, kind, name, kind)
    end
    for field in pairs(kinds[kind] and known[kind] or {}) do
      fields[field] = true
    end
  end
  local hint = errors.suggest(name, sorted_keys(fields))
  for field in pairs(fields) do
    if field:sub(1, #name + 1) == name .. "-" then
      hint = ("; a name with a dash goes in backticks: `%s`"):format(native.printable(field))
    end
  end
  errors.mistake(place, "there is no field `%s`%s%s", name, hint, warning and "\nmoonsift: " .. warning or "")
end

---@param place table
---@return string
local function where(place)
  local path = native.printable(place.path == "-" and "standard input" or place.path)
  return place.line > 0 and path .. ":" .. place.line or path
end

---@param note table
---@return string
local function describe(note)
  local first, message = note.places[1], native.printable(note.message)
  if not first.path then
    return message
  elseif note.kind == "text" or note.count == 1 and note.kind ~= "failed" and note.kind ~= "skipped" then
    return ("%s: %s%s"):format(
      where(first),
      message,
      first.sample ~= "" and ": " .. native.printable(first.sample) or ""
    )
  end
  local lines = {
    note.kind == "failed" and ("%s failed: %s"):format(counted(note.count, "line"), message)
      or note.kind == "skipped" and ("skipped %s %s"):format(counted(note.count, "file"), message)
      or ("%s (%d times)"):format(message, note.count),
  }
  for _, place in ipairs(note.places) do
    lines[#lines + 1] = "  " .. where(place) .. (place.sample ~= "" and ": " .. native.printable(place.sample) or "")
  end
  return table.concat(lines, "\n")
end

---@param a table
---@param b table
---@return boolean
local function earlier(a, b)
  local first, second = a.places[1], b.places[1]
  if first.input ~= second.input then
    return first.input < second.input
  end
  return first.line < second.line or first.line == second.line and a.message < b.message
end

---@param summaries Summary[]
---@return Summary
function accounts.merge_summaries(summaries)
  local merged = { files = {}, empty = 0, units = {}, found = {}, left_out = {} }
  for _, summary in ipairs(summaries) do
    merged.empty, merged.known = merged.empty + summary.empty, merged.known or summary.known
    merged.zone_used = merged.zone_used or summary.zone_used
    for _, part in ipairs { "files", "units", "found", "left_out" } do
      for key, value in pairs(summary[part]) do
        merged[part][key] = merged[part][key] or value
      end
    end
  end
  return merged
end

---@param job Job|Ledger
---@return Summary
local function merged_summary(job)
  local summaries = {}
  for i, text in ipairs(job:summaries()) do
    summaries[i] = native.decode(text)
  end
  return accounts.merge_summaries(summaries)
end

---"2h ago" is by the true time, and programs write stamps with no zone in either the machine's or UTC.
---@return string?
local function zone_doubt()
  local here, offset = native.date("%z", native.now(), "local")
  local text = "stamps with no zone were taken as UTC, but this machine is at %s, so the span of time may be wrong;"
    .. " add --zone local, or --zone UTC"
  return offset ~= 0 and text:format(here) or nil
end

---Gathers what the workers counted and noted. A field that no input had is an error.
---@param job Job|Ledger
---@param kinds table<string, boolean>
---@param listing Listing
---@return Accounts
function accounts.settle(job, kinds, listing)
  local summary, tally, notes = merged_summary(job), job:tally()
  local warnings, complete, skipped = { table.unpack(listing.warnings) }, listing.complete, listing.skipped
  table.sort(notes, earlier)
  local has_numbers = {}
  for _, note in ipairs(notes) do
    has_numbers[note.message] = has_numbers[note.message] or note.kind == "number"
  end
  for _, note in ipairs(notes) do
    if note.kind ~= "number" and (note.kind ~= "text" or has_numbers[note.message]) then
      warnings[#warnings + 1] = describe(note)
    end
    complete = complete and note.kind ~= "damage"
    skipped = skipped + (note.kind == "skipped" and note.count or 0)
  end
  for _, name in ipairs(sorted_keys(summary.found)) do
    if not summary.found[name] and tally.records > 0 then
      accounts.unknown_field(name, summary.known, kinds, nil, warnings[1])
    end
  end
  if tally.undated > 0 then
    warnings[#warnings + 1] = ("left out %s with no time"):format(counted(tally.undated, "record"))
  end
  if summary.zone_used and settings.counts_back and not settings.values.zone then
    table.insert(warnings, zone_doubt())
  end
  if next(summary.left_out) then
    local names = native.printable(table.concat(sorted_keys(summary.left_out), ", "))
    warnings[#warnings + 1] = ("some inputs also have the fields %s; name them with --show, or use -o jsonl"):format(
      names
    )
  end
  local input =
    { files = tally.files + summary.empty, bytes = tally.bytes, lines = tally.lines, records = tally.records }
  input.ignored, input.failed = math.max(0, tally.lines - tally.used - tally.failed), tally.failed
  input.complete = complete and not (tally.failed > 0 and tally.records == 0)
  input.skipped = skipped > 0 and skipped or nil
  return {
    input = input,
    warnings = warnings,
    units = summary.units,
    formats = sorted_keys(summary.files),
    used = tally.used,
  }
end

return accounts
