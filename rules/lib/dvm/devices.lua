-- The thread and GPU tables that dvmstf prints for an interval.
local human = require "human"

local devices = {}

local BOX_WIDTH = 128

---@param page DvmPage
---@param title string
---@param threads table[]
---@param key string
local function write_thread_spread(page, title, threads, key)
  local least, most, sum = threads[1], threads[1], 0
  for _, thread in ipairs(threads) do
    least, most = thread[key] < least[key] and thread or least, thread[key] > most[key] and thread or most
    sum = sum + thread[key]
  end
  local number = "%0" .. #tostring(#threads) .. "d"
  local layout = "%-11s %F " .. number .. " %F " .. number .. " %F\n"
  page.put(layout, title, least[key], least.thread, most[key], most.thread, sum / #threads)
end

---@param page DvmPage
---@param interval table
---@param listed fun(thread: integer): boolean
function devices.threads(page, interval, listed)
  local put, heading = page.put, "\n--- Threads characteristics --- \n"
  for _, proc in ipairs(interval.procs) do
    local threads = page.shows(proc) and interval.thread[proc]
    if threads then
      local number = (" "):rep(#tostring(#threads) - 1) .. "N"
      put("%s\nProcessor# %d:\n%12s%S %s %S %s %S\n", heading, proc, "", "Tmin", number, "Tmax", number, "Tmid")
      write_thread_spread(page, "User time", threads, "user")
      write_thread_spread(page, "System time", threads, "system")
      heading = ""
    end
    for _, thread in ipairs(threads or {}) do
      if listed(thread.thread) then
        put("    Thread[%04d]\n", thread.thread)
        put("        User time   %10.4f\n        System time %10.4f\n", thread.user, thread.system)
      end
    end
  end
end

---@param amount number
---@param unit? string
---@return string
local function measure(amount, unit)
  if unit ~= "bytes" then
    return ("%.4f"):format(amount)
  end
  local bytes = amount // 1
  for power = 3, 1, -1 do
    if bytes >= 1024 ^ power then
      return ("%.3f%s"):format(bytes / 1024 ^ power, ("KMG"):sub(power, power))
    end
  end
  return bytes < 0 and "-" or ("%.0fB"):format(bytes)
end

---@param seconds number
---@return string
local function time_or_dash(seconds)
  return seconds > 0 and ("%.4fs"):format(seconds) or "-"
end

---A horizontal line with a joint after `before` cells.
---@param width integer
---@param before integer
---@param joint string
---@return string
local function line_with(width, before, joint)
  return ("─"):rep(before) .. joint .. ("─"):rep(width - before - 1)
end

---@param put fun(layout: string, ...: any)
---@param gpu table
---@param metrics table[] of all the processor's GPUs
---@param last boolean
local function write_gpu(put, gpu, metrics, last)
  local id = gpu.id ~= -1 and ("[%08X]"):format(gpu.id & 0xFFFFFFFF) or ""
  local title = (" GPU #%d%s (%s) "):format(
    gpu.slot + 1,
    id,
    gpu.name ~= "" and encode.printable(gpu.name) or "Unknown"
  )
  local width, divider = human.width(title), "   ├" .. ("─"):rep(BOX_WIDTH) .. "┤\n"
  local row = "   │ %-35s %6s %13s %13s %13s %13s %13s %13s │\n"
  put("   ┌%s┐\n   │%s│\n   ├%s┐\n", line_with(width, 3, "┴"), title, line_with(BOX_WIDTH, width, "┴"))
  put(row .. divider, "", "#", "Min", "Max", "Sum", "Average", "Productive", "Lost")
  for _, metric in ipairs(metrics) do
    if metric.slot == gpu.slot then
      local unit = metric.unit
      put(
        row,
        metric.title or ("Metric " .. metric.metric),
        metric.count,
        measure(metric.min, unit),
        measure(metric.max, unit),
        measure(metric.sum, unit),
        measure(metric.mean, unit),
        time_or_dash(metric.productive),
        time_or_dash(metric.lost)
      )
    end
  end
  put(divider .. "   │ Productive time: %10.4fs%99s│\n", gpu.productive, "")
  put("   │ Lost time      : %10.4fs%99s│\n", gpu.lost, "")
  put("   └%s┘\n", line_with(BOX_WIDTH, 3, last and "─" or "┬"))
end

---@param page DvmPage
---@param interval table
function devices.gpus(page, interval)
  local put, heading = page.put, "\n--- The GPU characteristics --- \n"
  for _, proc in ipairs(interval.procs) do
    local gpus = page.shows(proc) and interval.gpu[proc]
    if gpus then
      put(
        "%s ┌%s┐\n │ Proc: #%-6d │\n └%s┘\n       │\n",
        heading,
        ("─"):rep(15),
        proc,
        line_with(15, 5, "┬")
      )
      for i, gpu in ipairs(gpus) do
        write_gpu(put, gpu, interval.gpu_metric[proc] or {}, i == #gpus)
      end
      put(proc < page.processors and "\n" or "")
      heading = ""
    end
  end
  put("\n")
end

return devices
