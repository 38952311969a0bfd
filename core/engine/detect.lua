-- Which format a file is in, judged by its first lines.
local catalog = require "script.catalog"
local layouts = require "engine.layout"
local native = require "native"
local types = require "script.types"

local detect = {}

---@class File
---@field path string
---@field index integer
---@field named boolean by the user, not found in a folder
---@field long boolean there is more than the head
---@field tail? string the last bytes of a long file that is not compressed
---@field compression? string such as gzip, which the engine undoes
---@field ending? boolean the others may grow, but this round reads this one to its end
---@field guest? boolean another shard reads it, unless it can be split
---@field size? integer
---@field modified? integer

---@class Verdict
---@field format Rule
---@field rank integer
---@field weight number
---@field why string

local FAINT, GENERAL, BY_PATTERN, CERTAIN = 0, 1, 2, 3
local SAMPLE_LINES, HOPELESS_AFTER, TELLING_WEIGHT, LONGEST_TRIED = 40, 12, 8, 8192

---Whether the pattern matches with every typed field converting, which is more than reading asks.
---@param line Line
---@param text string
---@return boolean
local function fits(line, text)
  local fields = line.pattern:split(text)
  for name, value in pairs(fields or {}) do
    local field_type = line.types[name] and types.parse(line.types[name], line.place) or line.pattern.types[name]
    local lenient = not field_type or not field_type.native or field_type.nulls or line.null or line.fields[name]
    if not lenient and not select(2, field_type.native:convert(value)) then
      return false
    end
  end
  return fields ~= nil
end

---@param head string
---@param at integer
---@return string line less its ending
---@return integer next
local function line_at(head, at)
  local stop = head:find("\n", at, true) or #head + 1
  at = head:find("[^\0]", at) or at
  return head:sub(at, math.min(stop - (head:byte(stop - 1) == 13 and 2 or 1), at + LONGEST_TRIED)), stop + 1
end

---The share of the first lines that fit, and the most telling pattern among those that they fit.
---@param lines Line[]
---@param head string
---@return number share
---@return integer weight
local function sample_lines(lines, head)
  local tried, fitted, weight, at = 0, 0, 0, 1
  while at <= #head and tried < (fitted == 0 and HOPELESS_AFTER or SAMPLE_LINES) do
    local text
    text, at = line_at(head, at)
    for _, line in ipairs(text:find("%S") and lines or {}) do
      if fits(line, text) then
        fitted, weight = fitted + 1, math.max(weight, line.pattern.weight)
        break
      end
    end
    tried = tried + (text:find("%S") and 1 or 0)
  end
  return fitted / math.max(tried, 1), weight
end

---Whether some line of the whole head fits, looking only where the pattern's longest literal is.
---@param line Line
---@param head string
---@return boolean
local function occurs(line, head)
  local longest = ""
  for _, literal in ipairs(line.pattern.literals) do
    longest = #literal > #longest and literal or longest
  end
  local found = head:find(longest, 1, true)
  while found and found <= #head do
    local start = found
    while start > 1 and head:byte(start - 1) ~= 10 do
      start = start - 1
    end
    local text, after = line_at(head, start)
    if fits(line, text) then
      return true
    end
    found = head:find(longest, after, true)
  end
  return false
end

local evidence = setmetatable({}, { __mode = "k" })

---The lines that can speak for a format, in its own order and with the most telling first.
---@param format Rule
---@return Line[] in_order
---@return Line[] by_weight
---@return Layout
local function evidence_for(format)
  if not evidence[format] then
    local layout, lines = layouts.new(format), {}
    for _, line in ipairs(layout.lines) do
      lines[#lines + 1] = (line.kind or line.action) and (line.starts or not line.block) and line or nil
    end
    local by_weight = table.move(lines, 1, #lines, 1, {})
    table.sort(by_weight, function(a, b)
      return a.pattern:prepare().weight > b.pattern:prepare().weight
    end)
    evidence[format] = { lines, by_weight, layout }
  end
  return evidence[format][1], evidence[format][2], evidence[format][3]
end

---Whether a shipped format that accounts for every line takes all the first ones, so that no other need be asked.
---@param format Rule
---@param head string
---@return boolean
function detect.is_plainly(format, head)
  local plain = format.every_line and not (format.general or format.detect or format.header or catalog.site_files()[1])
  return plain and sample_lines((evidence_for(format)), head) == 1 or false
end

---@param format Rule
---@param head string
---@return number? weight
---@return string why
---@return boolean? faint only a few lines fit, and they say little
local function judge_by_patterns(format, head)
  local in_order, lines, layout = evidence_for(format)
  local share, weight = sample_lines(in_order, head)
  local why = ("%d%% of the first lines fit"):format(math.floor(share * 100))
  -- A last line that takes whatever the telling ones leave must not claim every log.
  if share >= 0.5 and (weight >= TELLING_WEIGHT or not format.site or lines[1].pattern.weight < TELLING_WEIGHT) then
    return weight + share, why
  end
  for _, line in ipairs(layout.every_line and #layout.starts == 0 and {} or lines) do
    local telling = line.pattern:prepare().weight >= TELLING_WEIGHT
    if (telling or format.site and line.pattern.literals[1]) and occurs(line, head) then
      return line.pattern.weight, "a line near the start fits " .. line.place, not telling and not format.asked
    end
  end
  return nil, why
end

---@param format Rule
---@param head string
---@param file File
---@return Verdict? verdict
---@return string why
---@return boolean? refused the format's own test said no
function detect.judge(format, head, file)
  native.allow(format.path)
  local said
  if format.detect then
    said = format.detect(head, file)
  end
  if said == false or format.fallback then
    return nil, format.fallback and "it is for when nothing else fits" or "its own test says no", said == false
  end
  local weight, why, faint = tonumber(said) or 0, "its own test says yes", nil
  if not said then
    weight, why, faint = judge_by_patterns(format, head)
  end
  local rank = faint and FAINT or format.general and GENERAL or said and CERTAIN or BY_PATTERN
  return weight and { format = format, rank = rank, weight = weight, why = why }, why
end

---The format that fits best: the specific beats the general, and on a tie a site's beats a shipped one.
---@param head string
---@param file File
---@return Verdict?
function detect.best(head, file)
  local best
  for _, general in ipairs { false, true } do
    for _, format in ipairs(best and {} or catalog.all("format")) do
      local verdict = (format.general or false) == general and detect.judge(format, head, file)
      if
        verdict and (not best or verdict.rank > best.rank or verdict.rank == best.rank and verdict.weight > best.weight)
      then
        best = verdict
      end
    end
  end
  return best
end

---@param format Rule
---@param kinds table<string, boolean>
---@return boolean
function detect.yields_any(format, kinds)
  for _, kind in ipairs(catalog.kinds(format)) do
    if kinds[kind] then
      return true
    end
  end
  return false
end

detect.LONE_CR = "its lines seem to end in CR alone, as on old Macs; convert them with tr '\\r' '\\n'"

---@param head string
---@return boolean
function detect.has_lone_cr(head)
  return (head:find("\n", 1, true) or #head) == #head and head:find("^[^\r\0]*\r[^\n]") ~= nil
end

---@class Lead the format that a run is shaped by, and a file in it
---@field format? Rule
---@field file? File
---@field head? string
---@field unknown? File a file with text in it that no acceptable format recognises
---@field unknown_head? string
---@field unknown_format? Rule one that does, but was not acceptable

local SAMPLE_FILES = 12

---Looks at inputs from all over the list, and picks the format that most of them are in.
---@param job Job
---@param count integer of the inputs
---@param accepts fun(format: Rule): boolean
---@param presumed? Rule the format, if there is no choice
---@return Lead
function detect.lead(job, count, accepts, presumed)
  local lead, votes, samples = { format = presumed }, {}, math.min(count, SAMPLE_FILES)
  for i = 0, (presumed and not presumed.header and 0 or samples) - 1 do
    local file, head = job:peek(1 + i * count // samples)
    local verdict = file
      and (presumed and detect.judge(presumed, head, file) or not presumed and detect.best(head, file))
    local format = verdict and accepts(verdict.format) and verdict.format
    if format then
      votes[format] = (votes[format] or (format.general and 0 or SAMPLE_FILES)) + 1
      if not lead.file or votes[format] > (votes[lead.format] or 0) then
        lead.format, lead.file, lead.head = format, file, head
      end
    elseif file and head:find("[^%s\0]") and not lead.unknown then
      lead.unknown, lead.unknown_head, lead.unknown_format = file, head, verdict and verdict.format or nil
    end
  end
  if presumed and not lead.file then
    lead.file, lead.head = lead.unknown, lead.unknown_head
  end
  return lead
end

return detect
