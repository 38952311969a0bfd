-- Finds out how a dump of sacct is laid out, from its header or from the options.
local sacct_header = {}

---@class SacctHeader
---@field columns string[] in lower case; a final separator adds an empty one
---@field id integer the column that holds the job's id
---@field separator? string
---@field widths? integer[] in place of a separator
---@field title? string the header's own line
---@field skip? integer
---@field lone_cr? boolean

local LINES_SEARCHED = 8
local NO_HEADER = "there is no header with JobID in it; for sacct --noheader, name the columns with --fields"
local TELLING = { "JobName", "Partition", "CPU", "NNodes", "Elapsed", "ExitCode", "MaxRSS", "ReqMem", "TRES", "State" }

-- sacct also takes these names in --format, and prints the others.
local SYNONYMS = { ncpus = "alloccpus", allocnodes = "nnodes" }

local FREE_TEXT =
  " jobname submitline workdir comment admincomment systemcomment constraints extra stdin stdout stderr "

---Whether a column's values may hold the separator, which sacct never quotes.
---@param column string
---@param separator string
---@return boolean
function sacct_header.is_free_text(column, separator)
  local is_list = column:find("tres") or column == "nodelist" or column == "partition"
  return FREE_TEXT:find(" " .. column .. " ", 1, true) ~= nil or separator == "," and is_list and true or false
end

---A column that a job's row fills and a step's leaves blank.
---@param header SacctHeader
---@return integer?
function sacct_header.job_only_column(header)
  for i, column in ipairs(header.columns) do
    if column == "partition" or column == "user" or column == "timelimit" then
      return i
    end
  end
  return nil
end

---@param text string
---@param separator string
---@param most? integer the last piece then has all the rest
---@return string[]
function sacct_header.cut(text, separator, most)
  local pieces, at = {}, 1
  repeat
    local first, last = text:find(separator, #pieces + 1 == most and #text + 1 or at, true)
    pieces[#pieces + 1] = text:sub(at, first and first - 1)
    at = last and last + 1
  until not at
  return pieces
end

---@param names string[]
---@param header table
---@return SacctHeader? header unless there is no id, or some name cannot be a column's
local function with_columns(names, header)
  header.columns = {}
  for i, text in ipairs(names) do
    local name = text:lower():match('^[%s"]*([%w_]*)%+?[%s"]*$')
    if not name then
      return nil
    end
    header.columns[i] = SYNONYMS[name] or name
    header.id = (name == "jobid" or name == "jobidraw" and not header.id) and i or header.id
  end
  return header.id and header
end

---@param title string
---@param ruler string
---@return SacctHeader?
local function fixed_width(title, ruler)
  local names, widths = {}, {}
  local first = 1
  for dashes in ruler:gmatch("%-+") do
    names[#names + 1], widths[#widths + 1] = title:sub(first, first + #dashes - 1), #dashes
    first = first + #dashes + 1
  end
  return with_columns(names, { widths = widths, title = title })
end

---@return string?
local function chosen_separator()
  return options.delimiter == "\\t" and "\t" or options.delimiter ~= "" and options.delimiter or nil
end

---@param title string
---@return SacctHeader?
local function separated(title)
  local separator = chosen_separator() or title:match('[^%w_"]+') or "|"
  return with_columns(sacct_header.cut(title, separator), { separator = separator, title = title })
end

---The header, which a prompt or a warning may precede.
---@param head string
---@return SacctHeader?
function sacct_header.find(head)
  local at, lone_cr = 1, not head:find("\n", 1, true) and head:find("\r", 1, true) ~= nil
  head = lone_cr and head:gsub("\r", "\n") or head
  for _ = 1, LINES_SEARCHED do
    local title, after = head:match("^([^\n]*)\n?()", at)
    title = title:gsub("\r$", "")
    if title:lower():find("jobid", 1, true) then
      local ruler, after_ruler = head:match("^(%-[- ]*)\r?\n?()", after)
      local header = ruler and fixed_width(title, ruler) or separated(title)
      if header and (header.separator or "|"):find("[^ ]") then
        header.skip, header.lone_cr = (header.widths and after_ruler or after) - 1, lone_cr
        return header
      end
    end
    at = after
  end
  return nil
end

---@param head string
---@return SacctHeader?
local function from_options(head)
  local separator = chosen_separator() or "|"
  local names = sacct_header.cut(options.fields:gsub("%%%-?%d+", ""):gsub(",%s*$", ""), ",")
  local votes = 0 -- for sacct -p, whose rows end in a separator
  for row in head:sub(1, 8192):gmatch("[^\r\n]+") do
    local pieces = sacct_header.cut(row, separator)
    votes = votes + (#pieces == #names and -1 or #pieces > #names and pieces[#pieces] == "" and 1 or 0)
  end
  names[#names + 1] = votes > 0 and "" or nil
  return with_columns(names, { separator = separator })
end

---Any table might have a column called JobID, so one with commas or tabs must have more of sacct's names.
---@param header SacctHeader
---@return boolean
local function is_telling(header)
  local count = 0
  for _, name in ipairs(TELLING) do
    count = count + (header.title:find(name, 1, true) and 1 or 0)
  end
  return header.separator == "|" or header.widths ~= nil or header.title:find("JobID", 1, true) ~= nil and count >= 2
end

---@param head string
---@return boolean
function sacct_header.is_sacct(head)
  local header = sacct_header.find(head)
  if header then
    return is_telling(header)
  end
  local row = head:sub(1, 4096):match("[^\r\n]+") or ""
  header = options.fields and from_options(head)
  if header then
    local pieces = sacct_header.cut(row, header.separator)
    return #pieces >= #header.columns or (pieces[header.id] or ""):find("^%d[%d_+]*$") ~= nil
  end
  -- A dump with no header is claimed only so that `read` can ask for --fields.
  return row:find("^%d[%d_+]*|") ~= nil and row:find("|%u%u%u%u") ~= nil and (row .. "|"):find("|%d+:%d+|") ~= nil
end

---@param head string
---@return SacctHeader
function sacct_header.read(head)
  return sacct_header.find(head)
    or options.fields and from_options(head)
    or refuse(
      options.fields and "--fields takes sacct's column names, joined by commas, with JobID among them" or NO_HEADER
    )
end

return sacct_header
