-- The main, comparative and execution blocks that dvmstf prints for an interval.
local terms = require "dvm.terms"

local blocks = {}

---@class DvmPage
---@field put fun(layout: string, ...: any) as string.format, with `%F`, `%D` and `%S` as wide as the page's columns
---@field layout "v4"|"v5"
---@field processors integer
---@field shows fun(proc: integer): boolean

local NOTHING = { sum = 0, min = 0, max = 0, mean = 0, per_proc = {} }
local MAIN_ROWS = {
  { "idle", "   Idle time" },
  { "imbalance", "Load imbalance" },
  { "sync", "Synchronization" },
  { "variation", "Time variation" },
  { "overlap", "Overlap" },
  { "thread_user", "Threads user time" },
  { "thread_sys", "Threads system time" },
  { "gpu_productive", "Productive time GPU" },
  { "gpu_lost", "Lost time GPU" },
}

---The values that get a column in the tables of operations; nil if there are no such tables.
---@param interval table
---@return table[]? columns
---@return integer calls
local function live_columns(interval)
  local columns, calls = {}, 0
  for _, operation in pairs(interval.operations) do
    calls = calls + operation.nop
  end
  for _, value in ipairs(terms.OPERATION_VALUES) do
    columns[#columns + 1] = interval[value.key] > 0 and value or nil
  end
  return calls > 0 and columns or nil, calls
end

---@param page DvmPage
---@param interval table
local function write_operations(page, interval)
  local put, columns, calls = page.put, live_columns(interval)
  if not columns then
    return
  end
  local digits = math.max(5, #tostring(calls))
  put("%17s%" .. digits .. "s", "", " Nop ")
  for _, value in ipairs(columns) do
    put("%S ", value.column)
  end
  put("\n")
  for _, operation in ipairs(terms.OPERATIONS) do
    local sums = interval.operations[operation.key]
    if sums and sums.nop > 0 then
      put("%-16s%" .. digits .. "d ", operation.title, sums.nop)
      for _, value in ipairs(columns) do
        put("%F ", sums[value.key])
      end
      put("\n")
    end
  end
end

---@param page DvmPage
---@param interval table
function blocks.main(page, interval)
  local put, old = page.put, page.layout == "v4"
  local function row(label, seconds, rest, ...)
    if seconds == nil then
      put("%-27s %S ( it was run by different groups of processors )\n", label, "undefined")
    elseif seconds ~= 0 then
      put("%-27s %F" .. rest .. "\n", label, seconds, ...)
    end
  end
  put("--- The main characteristics --- \n")
  put(
    "%-27s %F \n%-27s %F \n",
    "Parallelization efficiency",
    interval.efficiency,
    "Execution time",
    interval.execution_time
  )
  put(old and "%-36s %d\n" or "%-27s %D\n", "Processors", interval.processors)
  put(old and "" or "%-27s %D\n", "Threads amount", interval.threads)
  put("%-27s %F\n", "Total time", interval.total_time)
  local shares = old and " ( CPU= %.4f  Sys= %.4f I/O= %.4f )" or " ( CPU= %.4f Sys= %.4f I/O= %.4f )"
  row("Productive time", interval.productive, shares, interval.user_cpu, interval.sys_cpu, interval.io)
  row("Lost  time", interval.lost, " ")
  row(
    "   Insufficient parallelism",
    interval.insufficient,
    " ( User= %.4f Sys= %.4f )",
    interval.insuf_user,
    interval.insuf_sys
  )
  row("   Communication", interval.comm, " ( Real_sync= %.4f Starts= %.4f )", interval.real_sync, interval.start)
  for _, entry in ipairs(MAIN_ROWS) do
    row(entry[2], interval[entry[1]], "")
  end
  write_operations(page, interval)
end

---@param page DvmPage
---@param proc integer
---@param groups table[]
function blocks.groups(page, proc, groups)
  local put, calls, productive, lost = page.put, 0, 0, 0
  put(" Nproc= %-15d %S %S %S\n", proc, "CALL COUNT", "PRODUCT TIME", "LOST TIME")
  for _, row in ipairs(groups) do
    put(
      row.group:find("^Dvmh") and "%s %F %F %F \n" or "%-23s %F %F %F \n",
      row.group,
      row.calls,
      row.productive,
      row.lost
    )
    calls, productive, lost = calls + row.calls, productive + row.productive, lost + row.lost
  end
  put("%-23s %F %F %F \n", "      Total:", calls, productive, lost)
end

---@param page DvmPage
---@param interval table
---@param operation table
---@param columns table[]
local function compare_operation(page, interval, operation, columns)
  local put, spreads, procs = page.put, interval.spreads[operation.key], interval.procs
  for _, statistic in ipairs(spreads and { "min", "max", "mean" } or {}) do
    put("%-16s%s", operation.title, statistic == "mean" and "Tmid" or "T" .. statistic)
    for _, value in ipairs(columns) do
      local spread = spreads[value.key] or NOTHING
      local proc = spread[statistic .. "_proc"] or procs[statistic == "min" and 1 or #procs]
      put("%F %5s ", spread[statistic], statistic == "mean" and "" or proc)
    end
    put("\n")
  end
end

---@param page DvmPage
---@param interval table
function blocks.comparative(page, interval)
  local put, procs, columns = page.put, interval.procs, live_columns(interval)
  put("--- The comparative characteristics --- \n%24s%S N proc%S N proc%S\n", "", "Tmin", "Tmax", "Tmid")
  for _, value in ipairs(terms.VALUES) do
    local spread = interval.spreads.own[value.key]
    if spread then
      put(
        "%-23s %F %5d %F %5d %F \n",
        value.title,
        spread.min,
        spread.min_proc,
        spread.max,
        spread.max_proc,
        spread.mean
      )
    end
  end
  if interval.uniform then
    put("%-23s %D %5d %D %5d %D \n", "Processors", #procs, procs[1], #procs, procs[#procs], #procs)
  end
  if columns then
    put("%15s", "")
    for _, value in ipairs(columns) do
      put("     %S  ", value.column)
    end
    put("\n")
    for _, operation in ipairs(terms.OPERATIONS) do
      compare_operation(page, interval, operation, columns)
    end
  end
end

---@param page DvmPage
---@param interval table
function blocks.execution(page, interval)
  local put, counts = page.put, {}
  local function row(title, layout, cells)
    if cells then
      put("%-23s", title)
      for i, proc in ipairs(interval.procs) do
        put(page.shows(proc) and layout or "", cells[i])
      end
      put("\n")
    end
  end
  put("--- The execution characteristics --- \n")
  row("", "%D ", interval.procs)
  for _, value in ipairs(terms.VALUES) do
    row(value.title, "%F ", (interval.spreads.own[value.key] or {}).per_proc)
  end
  for i = 1, interval.processors do
    counts[i] = interval.processors
  end
  row("Processors", "%D ", interval.uniform and counts)
  for _, value in ipairs(live_columns(interval) or {}) do
    put("%11s%-23s\n", "", value.title)
    for _, operation in ipairs(terms.OPERATIONS) do
      local spread = (interval.spreads[operation.key] or {})[value.key]
      row(operation.title, "%F ", spread and spread.per_proc)
    end
  end
end

return blocks
