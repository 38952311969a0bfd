-- Stands in for DVM's performance analyzer, in its layout, with the right values.
local USAGE = [[
Usage: dvmstf STATFILE OUTFILE [options]
Writes the performance report of a DVM run.
  -l LEVEL  only the intervals down to this level
  -n LIST   the processors to show, such as 1,3-4; 0 for none
  -t LIST   the threads to list; 0 for all
  -m WHICH  group times: row sums (i), column sums (j), a row (i:GROUP) or a column (j:GROUP)
  -v WHAT   the detailed tables: gpu,cpu (the default), cpu, gpu or none
  -c N      0 to 9: write OUTFILE.gz, compressed; -1: do not]]

local RULE = ("-"):rep(73) .. "\n"
local COMPRESSED_PIECE = 1 << 20
local BY_PROCESSOR = { "group", "thread", "gpu", "gpu_metric" }

-- The release of the original whose layout is kept, which scripts may look for.
local ANALYZERS = { v4 = "406, platform ntmpich", v5 = "5.0, platform Linux" }
local WARNINGS = {
  sync_overflow = "Not all times of collective operations were accumulated",
  sync_mismatch = "Collective operations whose numbers differ between processors are left out of synchronization",
}

---@param text string
---@return any
local function is_list(text)
  return require("dvm.ranges").parse(text, "proc") ~= nil
end

---@param pattern string
---@return fun(text: string): any
local function matches(pattern)
  return function(text)
    return text:find(pattern)
  end
end

local FLAGS = {
  ["-l"] = { option = "level", takes = "a level from 0", accepts = matches "^%d+$" },
  ["-n"] = { option = "processors", takes = "a list such as 1,3-4", accepts = is_list },
  ["-t"] = { option = "thread_list", takes = "a list such as 1,3-4", accepts = is_list },
  ["-m"] = {
    option = "groups",
    takes = "i, j, i:GROUP or j:GROUP, with a group such as MsgPasGrp",
    accepts = function(text)
      return require("dvm.matrix").view(text, require("dvm.terms").groups("v5"))
    end,
  },
  ["-v"] = {
    option = "details",
    takes = "gpu,cpu, cpu, gpu or none",
    accepts = function(text)
      return (text .. ","):gsub("%f[%a][cg]pu,", ""):gsub("%f[%a]none,", "") == ""
    end,
  },
  ["-c"] = {
    option = "gzip",
    takes = "-1 to 9",
    accepts = function(text)
      return text == "-1" or text:find("^%d$")
    end,
  },
}

---@param arguments string[]
---@return table
local function parse_arguments(arguments)
  if not arguments[1] or arguments[1] == "help" or arguments[1] == "-h" or arguments[1] == "--help" then
    return {}
  elseif not arguments[2] or arguments[1]:find("^%-.") or arguments[2]:find("^%-.") then
    return { problem = "give the statistics file and the file to write, and then any options" }
  end
  local given = {}
  for i = 3, #arguments, 2 do
    local name, value, flag = arguments[i], arguments[i + 1], FLAGS[arguments[i]]
    if not flag then
      local hint = name == "-j" and "; for JSON, run `moonsift intervals -o json`" or ""
      return { problem = ("there is no option %s%s"):format(name, hint) }
    elseif not value or not flag.accepts(value) then
      return { problem = ("%s takes %s"):format(name, flag.takes) }
    end
    given[flag.option] = value
  end
  given.gzip = given.gzip and given.gzip ~= "-1" and "true" or nil
  given.write = arguments[2] .. (given.gzip and ".gz" or "")
  return { inputs = { arguments[1] }, options = given }
end

---Hangs the other records on their intervals.
---@param tables table<string, table[]>
local function gather(tables)
  local by_index = {}
  for _, interval in ipairs(tables.interval) do
    by_index[interval.index], interval.operations, interval.spreads = interval, {}, { own = {} }
    for _, kind in ipairs(BY_PROCESSOR) do
      interval[kind] = {}
    end
  end
  for _, operation in ipairs(tables.operation) do
    by_index[operation.index].operations[operation.op] = operation
  end
  for _, spread in ipairs(tables.spread) do
    local spreads, owner = by_index[spread.index].spreads, spread.op or "own"
    spreads[owner] = spreads[owner] or {}
    spreads[owner][spread.value] = spread
  end
  for _, kind in ipairs(BY_PROCESSOR) do
    for _, row in ipairs(tables[kind]) do
      local by_proc = by_index[row.index][kind]
      by_proc[row.proc] = by_proc[row.proc] or {}
      table.insert(by_proc[row.proc], row)
    end
  end
end

---@param text? string a list, or 0
---@param absent boolean what holds for every number without a list
---@return fun(number: integer): boolean
local function chooser(text, absent)
  if text and text ~= "0" then
    return select(2, require("dvm.ranges").parse(text, "number"))
  end
  return function()
    return absent ~= (text == "0")
  end
end

---Columns are as wide as the whole program's largest sum for an operation needs.
---@param tables table<string, table[]>
---@param write fun(text: string)
---@return DvmPage
local function new_page(tables, write)
  local width = 10
  for _, operation in pairs(tables.interval[1].operations) do
    for _, value in ipairs(require("dvm.terms").OPERATION_VALUES) do
      width = math.max(width, #("%.4f"):format(operation[value.key]))
    end
  end
  local columns = { ["%F"] = "%" .. width .. ".4f", ["%D"] = "%" .. width .. "d", ["%S"] = "%" .. width .. "s" }
  return {
    layout = tables.run[1].layout,
    processors = #tables.processor,
    shows = chooser(options.processors, true),
    put = function(layout, ...)
      write(layout:gsub("%%[FDS]", columns):format(...))
    end,
  }
end

---@param page DvmPage
---@param interval table
local function write_interval(page, interval)
  local blocks, devices, put = require "dvm.blocks", require "dvm.devices", page.put
  local cpu, gpu = options.details:find("cpu"), options.details:find("gpu")
  local source = (page.layout == "v5" or interval.source ~= "") and " SOURCE=" .. encode.printable(interval.source)
    or ""
  put("%sINTERVAL ( NLINE=%d%s ) LEVEL=%d ", RULE, interval.line, source, interval.level)
  put("%s EXE_COUNT=%d", interval.level > 0 and interval.type or "", interval.exe_count)
  put(interval.expr and " EXPR=%d\n" or "\n", interval.expr)
  blocks.main(page, interval)
  for _, proc in ipairs(options.groups and interval.procs or {}) do
    blocks.groups(page, proc, interval.group[proc])
  end
  if cpu then
    blocks.comparative(page, interval)
  end
  if cpu and options.processors ~= "0" then
    blocks.execution(page, interval)
  end
  if page.layout == "v4" then
    return
  elseif cpu then
    devices.threads(page, interval, chooser(options.thread_list, false))
  end
  put("\n")
  if gpu and options.processors ~= "0" then
    devices.gpus(page, interval)
  end
end

---@param put fun(layout: string, ...: any)
---@param processors table[]
local function write_processors(put, processors)
  local function described(processor)
    return ("%s(%d) %f"):format(encode.printable(processor.host), processor.proc, processor.proctime)
  end
  local fastest, slowest, sum = processors[1], processors[1], 0
  put("%sName (number) and performance time of processors\n", RULE)
  for _, processor in ipairs(processors) do
    fastest = processor.proctime < fastest.proctime and processor or fastest
    slowest = processor.proctime > slowest.proctime and processor or slowest
    sum = sum + processor.proctime
    put("%s\n", described(processor))
  end
  put("min - %s; max - %s; mid - %f\n", described(fastest), described(slowest), sum / #processors)
end

---@param write fun(text: string)
---@return fun(text: string) write_compressed
---@return fun() flush
local function compressing(write)
  local pieces, size = {}, 0
  local function flush()
    write(encode.gzip(table.concat(pieces)))
    pieces, size = {}, 0
  end
  return function(text)
    pieces[#pieces + 1], size = text, size + #text
    if size >= COMPRESSED_PIECE then
      flush()
    end
  end,
    flush
end

return report {
  about = "Drop-in for the DVM system's performance analyzer",
  usage = USAGE,
  arguments = parse_arguments,
  options = {
    level = { about = "-l: the deepest level to show", type = "int" },
    processors = { about = "-n: the processors to show" },
    thread_list = { about = "-t: the threads to list" },
    details = { about = "-v: the detailed tables to show", default = "gpu,cpu" },
    gzip = { about = "-c: compress the output", type = "flag" },
  },

  format = "dvm",
  tables = function()
    local tables = { run = { from = "run", keep = true }, processor = { from = "processor", keep = true } }
    for _, kind in ipairs { "interval", "operation", "spread", table.unpack(BY_PROCESSOR) } do
      tables[kind] = { from = kind, keep = true, where = options.level and "level <= " .. options.level }
    end
    return tables
  end,

  write = function(tables, write)
    if #tables.run ~= 1 or #tables.interval == 0 then
      refuse(#tables.run > 1 and "give one statistics file, not a folder" or "there are no statistics to report")
    end
    local run, flush = tables.run[1], nil
    if options.gzip then
      write, flush = compressing(write)
    end
    gather(tables)
    local page, printable = new_page(tables, write), encode.printable
    page.put("Processor system=%s\n", table.concat(run.grid, "*"))
    page.put("Statistics has been accumulated on DVM-system version %s, ", printable(run.version))
    page.put("platform %s\n", printable(run.platform))
    page.put("Analyzer is executing on DVM-system version %s\n", ANALYZERS[run.layout])
    for _, code in ipairs(run.warnings) do
      page.put("!! %s\n", WARNINGS[code])
    end
    for _, interval in ipairs(tables.interval) do
      write_interval(page, interval)
    end
    write_processors(page.put, tables.processor)
    if flush then
      flush()
    end
  end,

  examples = { { (require "dvm.example"), text = "Parallelization efficiency      0.7500" } },
}
