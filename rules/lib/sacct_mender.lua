-- Makes sense of a block of sacct's rows in which free text holds separators or newlines, or some line is foreign.
local sacct_header = require "sacct_header"

local mender = {}

local MOST_SURPLUS = 200
local FOREIGN = "the line is neither a job nor a step of the job above it"

local COUNT, TIME = { "^[%d.]*[KM]?$", "^%d+%-%d+$" }, { "^[%d:T-]*$", "^Unknown$", "^None$" }
local DURATION, SIZE = { "^[%d:.-]*$", "^[%u][%a_]+$" }, { "^[%d.]*[KMGTP]?[cn?]?$" }
local WORD, TRES = { "^%S*$" }, { "^$", "^[%w/:_.-]+=%S*$" }

-- What a column's values look like, which settles where a row's surplus separators belong.
local SHAPES = {
  jobid = { "^%d[%w_+.]*$", "^%d+_%[[%d,:%%.-]*%]?$" },
  jobidraw = { "^%d[%w_+.]*$" },
  state = { "^%u[%u_]+$", "^%u+ by %d+$" },
  exitcode = { "^$", "^%d+:%d+$" },
  workdir = { "^$", "^/" },
  user = WORD,
  group = WORD,
  partition = WORD,
  nodelist = { "^[^%s=]*$", "^None assigned$" },
  alloccpus = COUNT,
  nnodes = COUNT,
  ntasks = COUNT,
  elapsedraw = COUNT,
  submit = TIME,
  start = TIME,
  ["end"] = TIME,
  elapsed = DURATION,
  totalcpu = DURATION,
  timelimit = DURATION,
  reqmem = SIZE,
  maxrss = SIZE,
  reqtres = TRES,
  alloctres = TRES,
  tresusageintot = TRES,
  [""] = { "^$" },
}

-- No field is read from these, so it does not matter how they share a surplus.
local UNREAD = { submitline = true, comment = true, admincomment = true, systemcomment = true, constraints = true }

---@param column string
---@param value string
---@return boolean
local function is_valid(column, value)
  value = value:match("^.*[^ \t]") or ""
  for _, shape in ipairs(SHAPES[column] or { "" }) do
    if value:find(shape) then
      return true
    end
  end
  return false
end

---The values from one column on, if the pieces from `first` on can fill them. `doubtful` marks a real choice.
---@param row { header: SacctHeader, pieces: string[], known: table<integer, table|false> }
---@param index integer of the column
---@param first integer
---@return { value: string, later: table, doubtful: boolean? }|false way
local function share_out(row, index, first)
  local columns, pieces, separator = row.header.columns, row.pieces, row.header.separator or ""
  local column, key = columns[index], index * (#pieces + 2) + first
  if not column or row.known[key] ~= nil then
    return not column and first > #pieces and {} or row.known[key] or false
  end
  local free, way = sacct_header.is_free_text(column, separator), nil
  for last = first, free and #pieces - (#columns - index) or first do
    local later = share_out(row, index + 1, last + 1)
    local value = later and table.concat(pieces, separator, first, last) or ""
    if later and is_valid(column, value) and (free or not value:find("\n")) then
      if way then
        way.doubtful = way.doubtful or not (UNREAD[column] and UNREAD[columns[index + 1]])
        break
      end
      way = { value = value, later = later, doubtful = later.doubtful }
    end
  end
  row.known[key] = way or false
  return row.known[key]
end

---@param header SacctHeader
---@param pieces string[] at least as many as there are columns
---@return string[]? values
---@return string? problem
local function fit(header, pieces)
  local way = #pieces - #header.columns <= MOST_SURPLUS
    and share_out({ header = header, pieces = pieces, known = {} }, 1, 1)
  if not way or way.doubtful then
    return nil,
      way and "the row's free text holds the separator, and could be split in two ways; use sacct --delimiter"
        or "the row does not fit the header's columns"
  end
  local values = {}
  while way.value do
    values[#values + 1], way = way.value, way.later
  end
  return values
end

---@param header SacctHeader
---@param text string
---@return string[]? values
---@return string? problem
local function cut_by_widths(header, text)
  local values, at = {}, 1
  for i, width in ipairs(header.widths) do
    if text:find("^[^ ]", at + width) or at > #text + 1 and i < #header.widths then
      return nil, "the row does not line up with the header's columns"
    end
    values[i], at = text:sub(at, at + width - 1):match("^ *(.-) *$"), at + width + 1
  end
  if values[header.id]:find("^[^.]*%+$") and not sacct_header.job_only_column(header) then
    return nil, "JobID is cut short, so a step cannot be told from a job; use sacct -P"
  end
  return values
end

---Whether a line that follows a complete row is more of its last value. Job names are not taken to span lines there.
---@param header SacctHeader
---@param pieces string[] the line's
---@return boolean
local function continues_last(header, pieces)
  local last = header.columns[#header.columns]
  return last ~= "jobname" and sacct_header.is_free_text(last, "") and #pieces < #header.columns
end

---Reads the row that starts at a line, joining as many more as it needs.
---@param header SacctHeader
---@param lines string[]
---@param first integer
---@return string[]? values
---@return string? problem
---@return integer last the row's last line
local function read_row(header, lines, first)
  if header.widths then
    local values, problem = cut_by_widths(header, lines[first])
    return values, problem, first
  end
  local pieces, values, problem, last = {}, nil, nil, first
  local too_many = #header.columns + MOST_SURPLUS + 1
  for at = first, #lines do
    local more = sacct_header.cut(lines[at], header.separator, too_many)
    local is_step = at > first and #more > 1 and (more[header.id] or ""):find("^%d[%d_+]*%.[%w+]+$")
    if is_step or values and not continues_last(header, more) or #pieces >= too_many then
      break
    elseif not values then
      more[1] = pieces[1] and table.remove(pieces) .. "\n" .. more[1] or more[1]
      table.move(more, 1, #more, #pieces + 1, pieces)
      if #pieces >= #header.columns then
        local found, why = fit(header, pieces)
        values, problem = found, problem or why
      end
    end
    last = at
  end
  if values then
    return values, nil, last
  end
  -- A line with the right number of columns stands, even if some value is in a spelling that is new to SHAPES.
  pieces = sacct_header.cut(lines[first], header.separator, too_many)
  return #pieces == #header.columns and pieces or nil, problem or "the row has fewer columns than the header", first
end

---@param step string an id, which a narrow column may have cut short
---@param job string
---@return boolean
local function is_step_of(step, job)
  local kept = step:match("^(.+)%+$")
  return step:sub(1, #job + 1) == job .. "." or kept ~= nil and (job .. "."):sub(1, #kept) == kept
end

---The block again, with these bytes after each column and each row. Lines that are no part of the job are failed.
---@param header SacctHeader
---@param text string
---@param between_columns string
---@param after_row string
---@return string? block nil if its first row is not a job's
function mender.mend(header, text, between_columns, after_row)
  text = text:gsub("[" .. between_columns .. after_row .. "]", "?")
  local lines = sacct_header.cut(text, "\n")
  local job, problem, last = read_row(header, lines, 1)
  local id = job and job[header.id] or ""
  if not job or not (id:find("^%d[%d_+]*$") or id:find("^%d+_%[")) then
    fail(not job and problem or id:find("^%d.*%.") and "the step is not under its job's row" or "the row has no job id")
    return nil
  end
  local steps = {}
  while last < #lines do
    local first, step = last + 1, nil
    last = first
    if lines[first]:find("%S") then
      problem = FOREIGN
      if header.widths or lines[first]:find(id .. ".", 1, true) then
        step, problem, last = read_row(header, lines, first)
      end
      if step and is_step_of(step[header.id], id) then
        steps[#steps + 1] = table.concat(step, between_columns)
      else
        fail(step and FOREIGN or problem, lines[first], first)
        last = first
      end
    end
  end
  return table.concat(job, between_columns) .. after_row .. table.concat(steps, after_row)
end

return mender
