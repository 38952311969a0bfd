-- A run that a host makes through moonsift.h, over files and perhaps the bytes that it pushes.
local Analysis = require "engine.analysis"
local Kept = require "engine.kept"
local catalog = require "script.catalog"
local errors = require "script.errors"
local native = require "native"
local options = require "engine.options"
local render = require "engine.render"
local settings = require "script.settings"

---@class HostRun
---@field private request Request
---@field private pushed? Pushed
---@field private analysis? Analysis
---@field private records? Outlet to the host's record reader
local HostRun = {}
HostRun.__index = HostRun

local RECORD_OUTPUT = { name = "_records", path = "core/engine/record_output.lua" }

---The rules that a run needs beside the host's.
---@return RuleFile[]
function HostRun.rules()
  return { native.record_outlet() and RECORD_OUTPUT or nil }
end

---@param given table<string, string|string[]>
---@param report? Rule
function HostRun.use_options(given, report)
  options.use(given, report)
  settings.values.threads = native.no_threads and 1 or settings.values.threads
end

---Refuses what cannot go with the way that this run gets its input or gives its results.
---@param report? Rule
function HostRun:check_fit(report)
  local values, traits = settings.values, report or {}
  local problem = values.follow and "`follow` is for the command; a host pushes bytes and peeks"
    or self.pushed and values.state and "`state` remembers places in files, so it cannot take pushed bytes"
    or self.pushed and traits.compares and ("`%s` cannot take pushed bytes; save them first"):format(traits.name)
    or self.records and values.write and "a run cannot have both a record reader and `write`"
    or traits.write and not values.write and ("`%s` writes its own bytes; set `write` to a file"):format(traits.name)
  if problem then
    errors.raise(errors.USAGE, "%s", problem)
  end
end

---@param given table<string, string|string[]> the options
---@param report_name? string
---@param paths (string|Pushed)[]
---@param pushed_name? string
---@return HostRun
function HostRun.new(given, report_name, paths, pushed_name)
  catalog.problems()
  local report = report_name and catalog.get("report", report_name)
  HostRun.use_options(given, report)
  local self = setmetatable({ records = native.record_outlet() }, HostRun)
  self.pushed = pushed_name and { path = pushed_name, text = "" }
  paths[#paths + 1] = self.pushed
  if #paths == 0 then
    errors.raise(errors.USAGE, "there is no input; add one for each run")
  end
  self:check_fit(report)
  local output = self.records and catalog.get("output", RECORD_OUTPUT.name)
    or (given.output or given.write) and render.chosen_output()
  self.request = { report = report, inputs = paths, output = output or nil, outlet = self.records }
  self.request.growing = self.pushed ~= nil
  return self
end

function HostRun:__close()
  local _ <close> = self.analysis
end

---@param first_bytes? string
---@return Analysis
function HostRun:open(first_bytes)
  if not self.analysis then
    if self.pushed then
      self.pushed.text = first_bytes or ""
    end
    self.analysis = Analysis.open(self.request)
    if self.analysis.context then
      self.analysis.context.say = type -- what a drop-in tells its user goes nowhere
    end
    if self.pushed then
      native.push_into(self.analysis.job, self.analysis.listing.count)
      self.pushed.text = ""
    end
  end
  return self.analysis
end

---@param first_bytes? string until the format is settled
function HostRun:read(first_bytes)
  self:open(first_bytes):read(true)
end

---Whether the bytes hold a whole line, and whether they hold all that detection looks at.
---@param bytes string
---@return boolean, boolean
local function ripeness(bytes)
  local probe <close> = native.job { growing = true }
  probe:add("", true, true)
  probe:push(1, bytes)
  local file, head = probe:peek(1)
  return file.long or head:find("\n", 1, true) ~= nil, file.long
end

---@param analysis Analysis
---@return Kept
local function glance(analysis)
  analysis.passing = true
  return Kept.new(analysis:preview())
end

---An early look must not settle the format by too little, so it is taken in a run of its own. Records cannot be
---taken back, so for those the first whole line has to do.
---@param first_bytes? string until the format is settled
---@return Kept
function HostRun:peek(first_bytes)
  if not self.analysis then
    local has_line, settled = ripeness(first_bytes or "")
    if not settled and not (has_line and self.records) then
      self.pushed.text = has_line and first_bytes or ""
      local request = self.request
      local trial <close> = Analysis.open { report = request.report, inputs = request.inputs, growing = true }
      trial:read(true)
      return glance(trial)
    end
  end
  self:read(first_bytes)
  return glance(self.analysis)
end

---@param analysis Analysis
---@param outlet? Outlet
---@return Kept
function HostRun:conclude(analysis, outlet)
  analysis.passing = nil
  analysis:read()
  local document = analysis:document(not self.records and outlet or nil)
  if document.input.files == 0 and not document.input.complete then
    errors.raise(errors.INPUT, "%s", table.concat(document.warnings, "\n"))
  end
  local written, kept = document.written, Kept.new(document)
  if outlet and not written then
    render.document(kept.document, self.request.output, outlet, { columns = 0 }, analysis.streaming)
  end
  kept:write_files()
  return kept
end

---@param first_bytes? string
---@return Kept
function HostRun:finish(first_bytes)
  local target = settings.values.write
  if not target then
    return self:conclude(self:open(first_bytes), self.records)
  end
  return render.to_file(target, function(outlet)
    self.request.outlet = outlet
    return self:conclude(self:open(first_bytes), outlet)
  end)
end

return HostRun
