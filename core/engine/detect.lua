-- Which format a file is in, judged by its first lines.
local catalog = require "script.catalog"
local native = require "native"

local detect = {}

---@class File
---@field path string
---@field index integer
---@field named? boolean by the user, not found in a folder
---@field long boolean there is more than the head
---@field tail? string the last bytes of a long file that is not compressed
---@field marked_head? string the head as it is, if it starts like a byte-order mark, which binary data may by chance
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

---@param format Rule
---@param head string
---@param file File
---@return Verdict? verdict
---@return string why
---@return boolean? refused the format's own test said no
function detect.judge(format, head, file)
  native.allow(format.path)
  head = format.binary and file.marked_head or head
  head = format.plain_text and native.plain_text(head) or head
  local said
  if format.detect then
    said = format.detect(head, file)
  end
  if said == false or format.fallback then
    return nil, format.fallback and "it is for when nothing else fits" or "its own test says no", said == false
  end
  local weight, why, faint = tonumber(said) or 0, "its own test says yes", nil
  if not said then
    weight, why, faint = require("engine.evidence").weigh(format, head)
  end
  local rank = faint and FAINT or format.general and GENERAL or said and CERTAIN or BY_PATTERN
  return weight and { format = format, rank = rank, weight = weight, why = why }, why
end

---Whether a format that accounts for every line takes all the first ones. Then only a site's could fit better.
---@param format Rule
---@param head string
---@param file File
---@return boolean
function detect.is_plainly(format, head, file)
  local by_patterns = format.every_line and not (format.general or format.detect or format.header or format.site)
  if not by_patterns or not require("engine.evidence").all_fit(format, head) then
    return false
  end
  for _, other in ipairs(catalog.all("format")) do
    if other.site and detect.judge(other, head, file) then
      return false
    end
  end
  return true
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

---What a format makes of a file's head.
---@param format Rule
---@param head string
---@param file File
---@return any
function detect.header(format, head, file)
  local plain = format.plain_text and native.plain_text(head)
  local header = format.header(plain or head, file)
  if plain and type(header) == "table" and header.skip then
    local skip = 0 -- over as many lines of the head as it is
    for _ in plain:sub(1, header.skip):gmatch("[\r\n]") do
      skip = head:find("[\r\n]", skip + 1) --[[@as integer]]
    end
    header.skip = header.skip == #plain and #head or skip
  end
  return header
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
      if presumed or votes[format] > SAMPLE_FILES + samples // 2 then
        break -- no other can win now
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
