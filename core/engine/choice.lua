-- Which format each input of a run is read in, once the run has its leading format and its tables.
local detect = require "engine.detect"
local native = require "native"
local settings = require "script.settings"

local choice = {}

---How many of a file's first bytes a format's test is shown at first, and then.
choice.GLIMPSE, choice.GLANCE = 500, 4096

---Whether a file that was not recognised is still the leading format's. One that picks its lines out of a log may
---have none near the start.
---@param lead Rule
---@param file File
---@param other? Rule what it was recognised as
---@return boolean
local function falls_to_lead(lead, file, other)
  if other and not other.general then
    return false
  end
  local picks_lines = not lead.every_line and not lead.header and not lead.read
  return file.named and not other or picks_lines and not select(3, detect.judge(lead, native.head(), file))
end

---Whether the lead has a claim on a file that fits another format better, but one that this run has no use for.
---@param lead Rule
---@param other Rule
---@param presumed? boolean
---@return boolean
local function may_share(lead, other, presumed)
  if lead.general then
    return not other.every_line and not other.detect -- which only picks a few lines out of the file
  end
  return presumed == true -- one log may be inside another, such as a program's inside its batch job's
end

---Most files of a folder are the lead's, which can often be told without asking every other format.
---@param lead Rule
---@param file File
---@param start string
---@return boolean
local function is_surely(lead, file, start)
  local test = not lead.general and lead.detect
  if
    test and (test(start, file) == true or #start == choice.GLIMPSE and test(native.head(choice.GLANCE), file) == true)
  then
    return true
  elseif lead.fallback then
    return not select(3, detect.judge(lead, native.head(), file))
  end
  return detect.is_plainly(lead, native.head(), file)
end

---@param orders Orders
---@param lead? Rule
---@param file File
---@param start string a glimpse of it
---@return Rule? format
---@return string? why it is skipped
function choice.format_of(orders, lead, file, start)
  local is_given = orders.settled == file.index or orders.presumed and file.named or lead and lead.path == "the pattern"
  if not file.named and orders.skipped and orders.skipped[file.path] then
    return nil, orders.skipped[file.path]
  elseif is_given or lead and is_surely(lead, file, start) then
    return lead
  end
  local head = native.head()
  local format = (detect.best(head, file) or {}).format
  if lead and settings.values.format then
    if not format or detect.judge(lead, head, file) or falls_to_lead(lead, file, format) then
      return lead
    end
  elseif format and detect.yields_any(format, orders.kinds) then
    return format
  elseif not head:find("[^%s\0]") and not file.long or lead and falls_to_lead(lead, file, format) then
    return lead
  elseif format and lead and may_share(lead, format, orders.presumed) and detect.judge(lead, head, file) then
    return lead
  end
  return nil, format and ("in the format `%s`; to read those, add -F %s"):format(format.name, format.name)
end

return choice
