-- How a set of batch jobs ended and what to do next, for any format that yields `job` records.
local human = require "human"
local runlist = require "runlist"
local sparse = require "sparse"

local MOST_FAILURES = 10000
local STATUS = 'coalesce(status, state, "unknown") as status'

local RUNS = "ranges(run_first, run_last) as runs"
local FATE =
  [[choose(ok, "done", coalesce(status, state) == "ended" or state == "running" or state == "pending", "open",
                      "lost") as fate]]

-- An accounting record's memory is whichever figure its format holds against the request.
local MEMORY = "coalesce(vmem_last, round(mem_eff * mem_req), mem_used)"
local RESOURCES = {
  { name = "cpu_s", label = "CPU", unit = "seconds", used = "cpu_s", requested = "cpu_limit_s" },
  { name = "wall_s", label = "wall", unit = "seconds", used = "wall_s", requested = "time_limit_s" },
  { name = "mem_bytes", label = "memory", unit = "bytes", used = MEMORY, requested = "mem_req" },
  { name = "scratch_bytes", label = "scratch", unit = "bytes", used = "scratch_used", requested = "scratch_req" },
}
local FIGURES = { "min", "mean", "max", "requested_max" }

-- By status, or failing that by state.
local ADVICE = {
  app_timeout = "the program stopped at its own time limit; raise that, or give each job less to do.",
  copy_error = "the results were not copied to storage; resubmit once it is working.",
  cpu_limit = "request more CPU time. If the CPU used is well under the request, request more memory.",
  ended = "the log does not say how the job ended; ask sacct, or run this report on its output.",
  file_size_limit = "request more scratch space, or write smaller files.",
  incomplete = "the log stops short. Check that the job is no longer running before you resubmit it.",
  killed = "stopped at a limit or deleted, so any results are partial; compare use with request.",
  node_fail = "the node failed; resubmit as it is.",
  oom = "request more memory.",
  open_error = "an input could not be opened; check that it exists and that its server is up.",
  segfault = "the program crashed, and will probably do so again until it is fixed.",
  timeout = "request more time.",
}

---@return string
local function outcome_columns()
  local columns = { "count as jobs, sum(ok) as succeeded, sum(not ok) as failed", RUNS }
  for _, resource in ipairs(RESOURCES) do
    for _, figure in ipairs(FIGURES) do
      local aggregate = figure == "requested_max" and "max(" .. resource.requested or figure .. "(" .. resource.used
      columns[#columns + 1] = ("%s) as %s_%s"):format(aggregate, resource.name, figure)
    end
  end
  return table.concat(columns, ", ")
end

---Sorts the runs into those that some job finished, those that one may yet turn out to have finished, and the rest.
---@param fates table[]
---@return { done: Runs, unconfirmed: Runs, resubmit: Runs }
local function sort_runs(fates)
  local by_fate = { done = {}, open = {}, lost = {} }
  for _, row in ipairs(fates) do
    by_fate[row.fate] = runlist.parse(row.runs)
  end
  local done, open = by_fate.done, by_fate.open
  local resubmit = runlist.without(runlist.without(by_fate.lost, done), open)
  return { done = done, unconfirmed = runlist.without(open, done), resubmit = resubmit }
end

---Gives each outcome its share, and adds them up.
---@param outcomes table[]
---@return { jobs: integer, succeeded: integer, failed: integer }
local function complete(outcomes)
  local totals = { jobs = 0, succeeded = 0, failed = 0 }
  for _, outcome in ipairs(outcomes) do
    for name, total in pairs(totals) do
      totals[name] = total + (outcome[name] or 0)
    end
  end
  for _, outcome in ipairs(outcomes) do
    outcome.share = outcome.jobs / totals.jobs
  end
  return totals
end

---The outcomes again, as one map for programs.
---@param outcomes table[]
---@return table<string, table>
local function by_status(outcomes)
  local groups = {}
  for _, outcome in ipairs(outcomes) do
    ---@type table<string, any>
    local group = { jobs = outcome.jobs, runs = outcome.runs or "" }
    for _, resource in ipairs(RESOURCES) do
      local figures = {}
      group[resource.name] = figures
      for _, figure in ipairs(FIGURES) do
        figures[figure] = outcome[resource.name .. "_" .. figure] or null
      end
    end
    -- A scheduler may use one status for several states.
    local full_name = ("%s (%s)"):format(outcome.status, outcome.state or "unknown")
    groups[groups[outcome.status] and full_name or outcome.status] = group
  end
  return groups
end

---@param outcomes table[]
---@return table
local function outcome_table(outcomes)
  local finer = false
  for _, outcome in ipairs(outcomes) do
    finer = finer or outcome.status ~= outcome.state
  end
  local columns = sparse.hide_empty(outcomes, {
    { name = "status" },
    { name = "state", detail = not finer },
    { name = "jobs" },
    { name = "share", unit = "ratio" },
    { name = "runs" },
  })
  return rows { "jobs", outcomes, columns = columns, whole = true }
end

---@param outcomes table[]
---@return table
local function use_table(outcomes)
  local seen, repeats, any = {}, false, false
  for _, outcome in ipairs(outcomes) do
    repeats = repeats or seen[outcome.status] == true
    seen[outcome.status] = true
  end
  local columns = { { name = "status" }, { name = "state", detail = not repeats } }
  for _, resource in ipairs(RESOURCES) do
    any = any or sparse.has_values(outcomes, resource.name .. "_max")
    for _, figure in ipairs(FIGURES) do
      columns[#columns + 1] = {
        name = resource.name .. "_" .. figure,
        label = resource.label .. " " .. (figure == "requested_max" and "asked" or figure),
        unit = resource.unit,
        detail = figure == "min" or figure == "mean",
      }
    end
  end
  sparse.hide_empty(outcomes, columns)
  return rows { "use", outcomes, title = "Use against request", columns = columns, whole = true, detail = not any }
end

---@param failures table[]
---@param done Runs
---@return table
local function failure_table(failures, done)
  local files_are_named, status_misleads = true, false
  for _, job in ipairs(failures) do
    files_are_named = files_are_named and (job.file or ""):find((job.name or "") .. ".o", 1, true) ~= nil
    status_misleads = status_misleads or job.status == "completed" -- HTCondor's word for any job that ended
    job.redone = job.first and runlist.covers(done, job.first, job.last) or nil
  end
  local columns = sparse.hide_empty(failures, {
    { name = "id" },
    { name = "name", detail = files_are_named },
    { name = "user", detail = true },
    { name = "status", detail = status_misleads },
    { name = "state", detail = not status_misleads },
    { name = "exit_code", label = "exit" },
    { name = "signal" },
    { name = "redone" },
    { name = "file" },
    { name = "line" },
    { name = "cause" },
  })
  return rows { "failures", failures, title = "Jobs that did not succeed", columns = columns }
end

---@param outcomes table[]
---@return table?
local function advice(outcomes)
  local lines, given = {}, {}
  for _, outcome in ipairs(outcomes) do
    local text = not given[outcome.status] and (ADVICE[outcome.status] or ADVICE[outcome.state])
    lines[#lines + 1] = text and outcome.status .. ": " .. text or nil
    given[outcome.status] = text
  end
  return lines[1] and note(table.concat(lines, "\n"))
end

return report {
  about = "How jobs ended, why they failed, which runs to resubmit, and use against request",
  over = "job",

  tables = function(context)
    local runs = "least(run_first, run_last) as first, greatest(run_first, run_last) as last"
    return {
      outcomes = {
        from = "job",
        by = STATUS .. ", state",
        show = outcome_columns(),
        optional = "cpu_limit_s, vmem_last, scratch_used, scratch_req",
      },
      fates = { from = "job", where = "coalesce(run_first, run_last) ~= nil", by = FATE, show = RUNS, sort = false },
      failures = {
        from = "job",
        where = 'ok == false or state == "unknown" and coalesce(status, "") ~= "ended"',
        keep = ("id, name, user, %s, state, exit_code, signal, _file as file, %s, status_text as cause, %s"):format(
          STATUS,
          "coalesce(status_line, _line) as line",
          runs
        ),
        optional = "status_text",
        limit = context.limit or options.limit or MOST_FAILURES,
      },
    }
  end,

  build = function(tables, context)
    local outcomes, failures, numbered = tables.outcomes, tables.failures, tables.fates[1]
    local runs = sort_runs(tables.fates)
    local totals = complete(outcomes)
    local undecided, skipped = totals.jobs - totals.succeeded - totals.failed, context.input.skipped
    local cut = "Only the first %s failures are listed; --limit 0 lists all."
    return {
      fact { "jobs", totals.jobs },
      fact { "succeeded", totals.succeeded },
      fact { "failed", totals.failed },
      fact { "undecided", undecided, detail = undecided == 0 },
      fact { "skipped_files", skipped or 0, label = "files skipped", detail = not skipped },
      fact { "resubmit", numbered and runlist.text(runs.resubmit), detail = not runs.resubmit[1] },
      fact { "unconfirmed", numbered and runlist.text(runs.unconfirmed), detail = not runs.unconfirmed[1] },
      not context.for_people and fact { "by_status", by_status(outcomes) },
      outcome_table(outcomes),
      use_table(outcomes),
      failure_table(failures, runs.done),
      not context.limit and failures.omitted > 0 and note(cut:format(human.number(#failures))),
      advice(outcomes),
      numbered and not runs.resubmit[1] and note "No run needs to be resubmitted.",
    }
  end,

  examples = {
    {
      [[
*   Grid Engine Batch System   *
* Jobname:      calib_R1-4     *
* Exit status:  152            *
*   Grid Engine Batch System   *
* Jobname:      calib_R2       *
* Exit status:  0              *
]],
      format = "gridengine-job",
      facts = { jobs = 2, resubmit = "1 3-4" },
      tables = { failures = { { name = "calib_R1-4", status = "cpu_limit", line = 3 } } },
    },
  },
}
