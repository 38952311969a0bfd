-- Who leaves CPUs and memory idle, and what they could request. Each ratio is of sums over the jobs with all its terms.
local human = require "human"

local MIB, GIB_HOUR = 1 << 20, 3600 * (1 << 30)
local HEADROOM = 1.2

-- The memory that a job's format holds against its request, which may be virtual.
local HELD = "size(round(mem_eff * mem_req))"
local CORES_ASKED = "choose(cpu_s ~= nil, cpus * wall_s)"

---@param text string columns in which the names above stand for their values
---@return string
local function columns(text)
  return (text:gsub("[%u_][%u_]+", { CORES_ASKED = CORES_ASKED, HELD = HELD, GIB_HOUR = GIB_HOUR }))
end

local CPU = columns [[count - count(CORES_ASKED) as cpu_unknown,
  sum(CORES_ASKED) as core_s, sum(choose(CORES_ASKED ~= nil, cpu_s)) as cpu_s,
  ratio(sum(choose(CORES_ASKED ~= nil, cpu_s)) / sum(CORES_ASKED)) as cpu_eff,
  duration(spare(sum(CORES_ASKED) - sum(choose(CORES_ASKED ~= nil, cpu_s)))) as idle_core_s]]

local MEMORY = columns [[count - count(HELD) as mem_unknown,
  mean(choose(HELD ~= nil, mem_req)) as mem_req_mean, mean(HELD) as mem_used_mean,
  ratio(sum(HELD) / sum(choose(HELD ~= nil, mem_req))) as mem_eff,
  spare(sum((mem_req - HELD) * (wall_s / GIB_HOUR))) as idle_gib_hours]]

-- A job that failed early says little about its needs. One that met a limit needed at least that much.
local REQUESTS = columns [[mean(cpus) as cpus_mean,
  whole_cpus(p95(choose(ok or state == "timeout", cpu_s / wall_s))) as suggested_cpus,
  size(tidy_size(p95(nullif(choose(ok, coalesce(HELD, mem_used), state == "oom", greatest(HELD, mem_req)), 0))))
    as suggested_mem,
  mean(time_limit_s) as time_limit_mean,
  duration(tidy_time(p95(choose(ok or state == "timeout", wall_s)))) as suggested_time_s]]

local LABELS = {
  cpu_unknown = "unknown",
  core_s = "asked",
  cpu_s = "used",
  cpu_eff = "share",
  idle_core_s = "idle",
  mem_unknown = "unknown",
  mem_req_mean = "mean asked",
  mem_used_mean = "mean used",
  mem_eff = "share",
  idle_gib_hours = "idle GiB-h",
}

local SUGGESTIONS = {
  { name = "suggested_cpus", mean = "cpus_mean", label = "CPUs" },
  { name = "suggested_mem", mean = "mem_req_mean", label = "memory" },
  { name = "suggested_time_s", mean = "time_limit_mean", label = "time" },
}

---Adds headroom, and rounds up to a multiple of the largest step that is at most a quarter of the result.
---@param steps integer[] ascending
---@return fun(need: number?): integer?
local function rounded_up_to(steps)
  return function(need)
    local step = steps[1]
    for _, larger in ipairs(need and steps or {}) do
      step = larger * 4 <= need * HEADROOM and larger or step
    end
    return need and math.max(math.ceil(need * HEADROOM / step), 1) * step
  end
end

---The table's keys and the columns in `brief`; with `all`, the others too, for programs and --verbose.
---@param groups table
---@param brief string
---@param all? boolean
---@return table[]
local function labelled(groups, brief, all)
  local chosen, shown = {}, {}
  for name in brief:gmatch("%S+") do
    shown[name] = true
  end
  for _, column in ipairs(groups.columns) do
    local wanted = column.key or shown[column.name]
    local label = not column.key and not options.verbose and LABELS[column.name] or nil
    chosen[#chosen + 1] = (wanted or all) and { name = column.name, label = label, detail = not wanted } or nil
  end
  return chosen
end

---Each suggestion beside the mean request, for people only where there is one.
---@param groups table
---@return table item
local function request_table(groups)
  local list, any = labelled(groups, ""), false
  for _, request in ipairs(SUGGESTIONS) do
    local asked, suggested = false, false
    for _, group in ipairs(groups) do
      asked, suggested = asked or group[request.mean] ~= nil, suggested or group[request.name] ~= nil
    end
    local label = (asked and "" or request.label .. " to ") .. "ask for"
    list[#list + 1] = { name = request.mean, label = request.label, detail = not (asked and suggested) }
    list[#list + 1] = { name = request.name, label = label, detail = not suggested }
    any = any or suggested
  end
  local title = "Mean requests, and what would fit 19 in 20 of the jobs that ran their course"
  return rows { "requests", groups, title = title, columns = list, detail = not any }
end

---@param total table
---@return table|false note
local function unknown_note(total)
  local text = "CPU efficiency is unknown for %s of %s, and memory efficiency for %s.\nThe sums leave those out."
  local cpu, memory = human.number(total.cpu_unknown), human.number(total.mem_unknown)
  return total.cpu_unknown + total.mem_unknown > 0 and note(text:format(cpu, human.counted(total.jobs, "job"), memory))
end

local TENTHS = 10

---How many jobs used each tenth of the CPUs that they asked for.
---@param counted table[]
---@return table|false rows
local function spread(counted)
  local tenths, jobs = {}, 0
  for i = 1, TENTHS do
    tenths[i] = { cpu_eff = i < TENTHS and ("%d-%d%%"):format(10 * i - 10, 10 * i) or "90%+", jobs = 0 }
  end
  for _, row in ipairs(counted) do
    tenths[row.tenth + 1].jobs, jobs = row.jobs, jobs + row.jobs
  end
  local chart = { "histogram", value = "jobs", label = "cpu_eff" }
  local shown = { { name = "cpu_eff", label = "CPU efficiency" }, "jobs" }
  return rows {
    "spread",
    tenths,
    title = "Jobs by CPU efficiency",
    columns = shown,
    chart = chart,
    detail = jobs < 5 * TENTHS,
  }
end

return report {
  about = "Who leaves CPUs and memory idle, and what they should request",
  over = "job",
  options = { by = { value = "A,B", about = "group by user (default), account, queue, name or an expression" } },

  functions = {
    spare = function(amount)
      return amount and math.max(amount, 0)
    end,
    whole_cpus = function(busy)
      return busy and math.max(math.ceil(busy - 0.05), 1)
    end,
    tidy_size = rounded_up_to { 64 * MIB, 256 * MIB, 1024 * MIB, 4096 * MIB, 16384 * MIB },
    tidy_time = rounded_up_to { 300, 900, 3600, 6 * 3600 },
  },

  tables = function(context)
    local by, usage = options.by or "user", "count as jobs, " .. CPU .. ", " .. MEMORY
    return {
      total = { from = "job", show = usage },
      spread = {
        from = "job",
        where = "cpu_eff >= 0",
        by = "least(floor(cpu_eff * 10), 9) as tenth",
        show = "count as jobs",
      },
      efficiency = {
        from = "job",
        by = by,
        show = usage .. ", " .. REQUESTS,
        -- Groups with no CPU figures come last, in the order of their idle memory.
        sort = options.sort or "coalesce(idle_core_s, -1 / (1 + idle_gib_hours))",
        limit = context.limit,
      },
      memory = {
        from = "job",
        by = by,
        show = "count as jobs, " .. MEMORY,
        sort = "idle_gib_hours",
        limit = context.limit,
      },
    }
  end,

  build = function(tables)
    local total, groups, memory = tables.total[1], tables.efficiency, tables.memory
    local cpu_columns = "jobs cpu_unknown" .. (total.core_s and " core_s cpu_s cpu_eff idle_core_s" or "")
    local mem_columns = "jobs mem_unknown mem_req_mean mem_used_mean mem_eff idle_gib_hours"
    groups.sorted_by = options.sort
    return {
      fact { "jobs", total.jobs },
      fact { "core_s", total.core_s, label = "core time asked", unit = "seconds" },
      fact { "cpu_s", total.cpu_s, label = "CPU time used", unit = "seconds" },
      fact { "cpu_eff", total.cpu_eff, label = "CPU efficiency", unit = "ratio" },
      fact { "mem_eff", total.mem_eff, label = "memory efficiency", unit = "ratio" },
      fact { "cpu_unknown", total.cpu_unknown, detail = true },
      fact { "mem_unknown", total.mem_unknown, detail = true },
      rows {
        "efficiency",
        groups,
        title = "Core time",
        columns = labelled(groups, cpu_columns, true),
        detail = not total.core_s and total.mem_eff ~= nil,
        chart = total.core_s and { "bars", value = "idle_core_s", title = "idle core time" } or false,
      },
      rows { "memory", memory, title = "Memory", columns = labelled(memory, mem_columns), detail = not total.mem_eff },
      request_table(groups),
      spread(tables.spread),
      unknown_note(total),
    }
  end,

  examples = {
    {
      "JobID|User|State|AllocCPUS|Elapsed|TotalCPU|ReqMem|MaxRSS\n"
        .. "1|ada|COMPLETED|8|01:00:00|02:00:00|16G|\n1.batch||COMPLETED|8|01:00:00|02:00:00||4G\n"
        .. "2|ada|RUNNING|8|05:00:00|00:00:00|16G|\n",
      format = "slurm-sacct",
      facts = { jobs = 2, cpu_eff = 0.25, mem_eff = 0.25 },
      tables = { efficiency = { { user = "ada", cpu_unknown = 1, idle_core_s = 21600, suggested_cpus = 2 } } },
    },
  },
}
