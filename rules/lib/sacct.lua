-- The lines that read a dump of sacct. A block is a job's row and the rows of its steps.
-- Each column is a field: MaxRSS is `_maxrss` in the job's row, and `_step_maxrss` in the step that is `_part`.
local accounting = require "accounting"
local merged = require "merged"
local sacct_header = require "sacct_header"
local slurm = require "slurm"

local sacct = {}

local JOB_ID = [[\d++(?:\+\d+|_\d+|_\[[\d,:%.-]*\]?)?]]
local STEP_ID = [[\d[\d_+]*+\.[\w+]+]]

-- Between the columns and the rows of a block that had to be mended: bytes that no value holds.
local COLUMN, ROW = "\31", "\30"

-- A column that the dump lacks is null.
local JOB_COLUMNS = [[jobname user account partition state exitcode submit start end nnodes alloccpus ntasks elapsed
  elapsedraw totalcpu usercpu systemcpu timelimit timelimitraw reqmem reqtres alloctres maxrss tresusageintot
  group cluster qos nodelist workdir]]
local STEP_COLUMNS = "maxrss ntasks tresusageintot"

local TYPES = {
  name = accounting.name,
  user = accounting.name,
  account = accounting.name,
  queue = accounting.name,
  group = accounting.name,
  cluster = accounting.name,
  qos = accounting.name,
  workdir = accounting.name,
  hosts = { "text", null = { "", "None assigned" } },
  _submit = slurm.time,
  _start = slurm.time,
  _end = slurm.time,
  _elapsed = slurm.duration,
  _elapsedraw = slurm.duration,
  _totalcpu = slurm.duration,
  _usercpu = slurm.duration,
  _systemcpu = slurm.duration,
  _timelimit = slurm.duration,
  _timelimitraw = slurm.minutes,
  _alloccpus = "size", -- a count of 1,024 may be printed as 1K
  _nnodes = "size",
  _maxrss = slurm.used_size,
  _step_maxrss = slurm.used_size,
  _mem_allocated = slurm.requested_size,
  _mem_asked = slurm.requested_size,
  _mem_each = slurm.requested_size,
}

---MaxRSS is one task's, so the total of all tasks is better where the dump has it.
---@param prefix string
---@return string
local function memory_used(prefix)
  local total = slurm.tres(prefix .. "tresusageintot", "mem")
  return ("coalesce(size(%s), %smaxrss * coalesce(size(%sntasks), 1))"):format(total, prefix, prefix)
end

local FIELDS = merged(slurm.outcome, {
  name = "_jobname",
  user = "_user",
  account = "_account",
  queue = "_partition",
  group = "_group",
  cluster = "_cluster",
  qos = "_qos",
  hosts = "_nodelist",
  workdir = "_workdir",
  state = pure(function(_state)
    return slurm.state(_state)
  end),
  submit = "_submit",
  start = "_start",
  ["end"] = "_end",
  nodes = "_nnodes",
  cpus = ("coalesce(_alloccpus, %s)"):format(slurm.tres("_alloctres", "cpu")),
  gpus = slurm.tres("_alloctres", "gres/gpu"),
  wall_s = "coalesce(_elapsedraw, _elapsed, `end` - start)",
  time_limit_s = "coalesce(_timelimit, _timelimitraw)",

  -- sacct -X leaves out the steps, and then prints no CPU time as zero.
  _cpu = "coalesce(_totalcpu, _usercpu + _systemcpu)",
  cpu_s = "choose(_ended and (_cpu ~= 0 or _steps ~= nil), _cpu)",

  _step_mem = memory_used("_step_"),
  mem_used = ("choose(_ended, coalesce(_largest_step, %s))"):format(memory_used("_")),

  -- Before Slurm 21.08, ReqMem ends in c or n: for each CPU or node. 2^31 MiB added to it also means each CPU.
  _mem_allocated = slurm.tres("_alloctres", "mem"),
  _mem_asked = slurm.tres("_reqtres", "mem"),
  _per = "sub(_reqmem, -1)",
  _mem_each = 'choose(_per == "c" or _per == "n", sub(_reqmem, 1, -2), _reqmem)',
  _mem_all = [[choose(_mem_each >= 2251799813685248, (_mem_each - 2251799813685248) * cpus,
                      _per == "c", _mem_each * cpus, _per == "n", _mem_each * nodes, _mem_each)]],
  mem_req = "coalesce(nullif(_mem_allocated, 0), nullif(_mem_asked, 0), nullif(_mem_all, 0))",
})

---@param text string
---@return string regex that matches only it
local function literal(text)
  return (text:gsub("%p", "\\%0"))
end

---@param header SacctHeader
---@param prefix string
---@return string[]
local function field_names(header, prefix)
  local names = {}
  for i, column in ipairs(header.columns) do
    names[i] = prefix .. (i == header.id and "id" or column)
  end
  return names
end

---A line of `job` records.
---@param header SacctHeader
---@param item table its pattern and splits, `when`, and the fields `_steps` and `_largest_step`
---@return table
local function job_line(header, item)
  local absent = {}
  for prefix, columns in pairs { _ = JOB_COLUMNS, _step_ = STEP_COLUMNS } do
    for column in columns:gmatch("%S+") do
      absent[prefix .. column] = "nil"
    end
    for _, name in ipairs(field_names(header, prefix)) do
      absent[name] = nil
    end
  end
  if header.separator and header.title and header.title:find(" $") then -- padded, as by copying from a terminal
    for _, prefix in ipairs { "_", "_step_" } do
      local last = table.remove(field_names(header, prefix))
      item.fields[last] = ([[capture(%s, "^(?s:.*[^ ])?")]]):format(last)
    end
  end
  table.insert(item, 1, "job")
  item.types, item.fields = TYPES, merged(absent, FIELDS, { id = "_id" }, item.fields)
  return line(item)
end

---sacct quotes nothing, but a spreadsheet that saves its output does.
---@param separator string
---@return boolean
local function is_quoted(separator)
  return separator == "," or separator == ";" or separator == "\t"
end

---@param header SacctHeader
---@param prefix string
---@param separator string
---@return table pattern
local function row_pattern(header, prefix, separator)
  local count = #header.columns
  local quote = is_quoted(separator) and '"' or nil
  local columns = field_names(header, prefix)
  return delimited { separator = separator, quote = quote, columns = columns, least = count, most = count }
end

---The line for a block in which every row is whole and is the job's own, which is nearly every block.
---@param header SacctHeader
---@param item table its pattern and splits, and the fields `_is_job` and `_is_step`
---@return table
local function sound_block(header, item)
  item.when = [[_is_job and (_rest == nil or sum_parts(_rest, "\n", not coalesce(_is_step, false)) == 0)]]
  item.fields._own_step = "starts_with(_step_id, _step_prefix)"
  item.fields._step_prefix = '_id .. "."'
  item.fields._steps = "_rest"
  item.fields._largest_step = [[max_parts(_rest, "\n", _step_mem)]]
  return job_line(header, item)
end

---The line for any other block, which is first rewritten with separators that leave no doubt.
---@param header SacctHeader
---@return table
local function mended_block(header)
  return job_line(header, {
    "{}",
    split { "_mended", "{_row}" .. ROW .. "{_more}" },
    split { "_row", row_pattern(header, "_", COLUMN) },
    split { "_part", row_pattern(header, "_step_", COLUMN) },
    when = "_mended ~= nil",
    fields = {
      _mended = function(_text)
        return require("sacct_mender").mend(header, _text, COLUMN, ROW)
      end,
      _steps = 'nullif(_more, "")',
      _largest_step = ('max_parts(_steps, "%s", _step_mem)'):format(ROW),
    },
  })
end

---For sacct -P and -p. Free text may hold the separator, so the id is counted from an end that has none.
---@param header SacctHeader
---@return table line
---@return string starts a regex for a job's row
local function separated(header)
  local separator = header.separator --[[@as string]]
  local between, free_before, free_after = literal(separator), false, false
  local value = #separator == 1 and ("[^%s]*+"):format(between) or ("(?:(?!%s).)*+"):format(between)
  for i, column in ipairs(header.columns) do
    local free = sacct_header.is_free_text(column, separator)
    free_before, free_after = free_before or free and i < header.id, free_after or free and i > header.id
  end
  local function row_of(id)
    local from_start = ('(?:%s%s){%d}"?%s"?(?:%s|$)'):format(value, between, header.id - 1, id, between)
    local from_end = ('.*%s"?%s"?(?:%s%s){%d}$'):format(between, id, between, value, #header.columns - header.id)
    return not free_before and from_start or not free_after and from_end or from_start .. "|" .. from_end
  end
  -- As a line's own pattern, one with quotes would make rows span lines in place of the blocks.
  local row = row_pattern(header, "_", separator)
  local sound = sound_block(header, {
    is_quoted(separator) and "{}" or row,
    split { "_head", row },
    split { "_part", row_pattern(header, "_step_", separator) },
    split { "_id", "{_job_number:[%d]}{:[%d_+]*}{$}" },
    fields = { _is_job = "_job_number ~= nil", _is_step = "_own_step" },
  })
  local not_a_step = free_before and free_after and ("(?!%s)"):format(row_of(STEP_ID)) or ""
  return sound, ("%s(?:%s)"):format(not_a_step, row_of(JOB_ID))
end

---For sacct's padded columns. An id that is cut short may have lost a step's dot; a step also has no user or partition.
---@param header SacctHeader
---@return table line
---@return string starts a regex for a job's row
local function fixed_width(header)
  local fields, gaps, offsets, offset = {}, {}, {}, 0
  local job_names, step_names = field_names(header, "_"), field_names(header, "_step_")
  for i, width in ipairs(header.widths) do
    local trimmed = ([[coalesce(capture(sub(%%s, %d, %d), "[^ ](?:.*[^ ])?"), "")]]):format(offset + 1, offset + width)
    fields[job_names[i]], fields[step_names[i]] = trimmed:format("_head"), trimmed:format("_part")
    gaps[i] = ("(?:.{%d} |.{0,%d}$)"):format(width, width)
    offsets[i], offset = offset, offset + width + 1
  end
  local id_at, id_width, marker = offsets[header.id], header.widths[header.id], sacct_header.job_only_column(header)
  local shape = ([[matches(%%s, "^(?=.{%d})%s *$")]]):format(offsets[#offsets - 1] or 0, table.concat(gaps))
  local doubtful = marker and "false" or 'ends_with(_id, "+")'
  fields._is_job = ([[%s and matches(_id, "^\d[^.]*$") and not %s]]):format(shape:format("_head"), doubtful)
  fields._cut_step = 'ends_with(_step_id, "+") and starts_with(_step_prefix, sub(_step_id, 1, -2))'
  fields._is_step = shape:format("_part") .. " and (_own_step or _cut_step)"
  local cut_step = marker
    and ([[(?!(?=.{%d}\+).{%d} {%d})]]):format(id_at + id_width - 1, offsets[marker], header.widths[marker])
  local starts = ([[%s.{%d}(?= {0,%d}\d)(?!.{0,%d}\.)]]):format(cut_step or "", id_at, id_width - 1, id_width - 1)
  return sound_block(header, { "{}", fields = fields }), starts
end

---Dumps that were joined end to end repeat their header.
---@param header SacctHeader
---@param title string
local function check_repeated_header(header, title)
  local other = sacct_header.find(title)
  local same = title == header.title or other and table.concat(other.columns) == table.concat(header.columns)
  if not same then
    damaged("the columns change here, so later rows may be misread; keep each dump in a file of its own", title)
  end
end

---@param header SacctHeader
---@return table layout
function sacct.layout(header)
  local sound, job_row = (header.widths and fixed_width or separated)(header)
  local title = header.id == 1 and [[ *"?JobID(?:Raw)?\b]] or [[[^\d]*\bJobID(?:Raw)?\b[^\d]*$]]
  local ruler = header.widths and "-+(?: -+)* *$" or "(*FAIL)"
  return {
    starts = regex(("^(?:%s|%s|%s)"):format(job_row, title, ruler)),
    sound,
    line { regex("^" .. ruler), when = "_rest == nil" },
    line {
      regex("^" .. title),
      function(_head, _rest)
        check_repeated_header(header, _head)
        if _rest then
          fail("the lines after this header are not under a job's row")
        end
      end,
    },
    line { regex [[^\s*$]] },
    mended_block(header),
  }
end

return sacct
