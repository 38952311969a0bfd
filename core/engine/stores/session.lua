-- An analysis of inputs that grow, for --state and --follow. It is read any number of times, and shown as if it ended.
local Analysis = require "engine.analysis"
local History = require "engine.stores.history"
local Holds = require "engine.stores.holds"
local Tracker = require "engine.stores.tracker"
local errors = require "script.errors"
local native = require "native"
local settings = require "script.settings"

---@class Session
---@field analysis Analysis
---@field context table
---@field streaming boolean
---@field tracker Tracker
---@field pipes string[] the inputs that cannot be read twice, which are the job's first
---@field private commits_later? boolean
---@field private state? StateFile
---@field private fetched? integer bytes of the pipes
---@field private polled? boolean the tracker has had its look for the next round
local Session = {}
Session.__index = Session

function Session:__close()
  local _ <close> = self.analysis
  local _ <close> = self.tracker and self.tracker.holds
  if self.state then
    self.state:close()
  end
end

---@param given (string|Pushed)[]
---@return string[] files and folders
---@return string[] pipes
---@return string[] stores
local function sort_inputs(given)
  local files, pipes, stores = {}, {}, {}
  for _, input in ipairs(given) do
    local path = type(input) == "string" and input or errors.raise(errors.USAGE, "--state needs files")
    local kind = path == "-" and "other" or (native.stat(path) or {}).kind
    local store = kind == "file" and require("engine.inputs").is_store(path, true)
    if settings.values.state and (store or kind == "other") then
      local layout = "--state remembers places in log files, and %s is not one; add to a store with --save instead"
      errors.raise(errors.USAGE, layout, path == "-" and "standard input" or native.printable(path))
    end
    table.insert(store and stores or kind == "other" and pipes or files, path)
  end
  return files, pipes, stores
end

---@param request Request
---@param await? fun(session: Session, job: Job) returns once there is enough input to tell the format by
function Session:start(request, await)
  local files, pipes, stores = sort_inputs(request.inputs)
  if settings.values.shard then
    errors.raise(errors.USAGE, "--shard divides finished logs, so it does not go with --state or --follow")
  elseif settings.values.state then
    self.state = require("engine.stores.statefile").open(settings.values.state)
    self.state:load()
  end
  local history = self.state and self.state.history or History.open(stores)
  local progress = self.state and self.state.progress or { entries = {}, watched = {} }
  self.pipes, self.tracker = pipes, Tracker.new(files, progress, history.ranks + #pipes)
  self.tracker.count, self.tracker.holds = #pipes, await and Holds.new()
  local function add_inputs(job)
    self.tracker:place_unfinished(job)
    self:poll(job)
    if await and not history.first then
      await(self, job)
    end
    return self.tracker.count
  end
  local own = { inputs = pipes, growing = true, history = history, add_inputs = add_inputs }
  self.analysis = Analysis.open(setmetatable(own, { __index = request }))
  self.streaming, self.context = self.analysis.streaming, self.analysis.context
  if self.state then
    self.tracker.changed = self.state:check_rules(self.analysis) or self.tracker.changed
    self.state:restore(self.analysis.job:reader(), self.tracker.indexes)
  end
end

---Close the result.
---@param request Request
---@param await? fun(session: Session, job: Job)
---@return Session
function Session.open(request, await)
  local self = setmetatable({}, Session)
  local _ <close> = setmetatable({}, {
    __close = function(_, failure)
      return failure and self:__close()
    end,
  })
  self:start(request, await)
  self.commits_later = request.commits_later
  return self
end

---@param job Job
function Session:poll(job)
  settings.allow("moonsift", settings.ANY_MEMORY, settings.ANY_MEMORY)
  self.tracker:poll(job)
  self.polled = true
end

---@return boolean ended every pipe has
---@return integer fetched
function Session:pipe_status()
  local ended, fetched = true, 0
  for i in ipairs(self.pipes) do
    local over, position = self.analysis.job:ended(i)
    ended, fetched = ended and over, fetched + position
  end
  return ended, fetched
end

---@param growing boolean
---@return boolean again
function Session:round(growing)
  settings.allow("moonsift", collectgarbage("count") * 1024)
  self.analysis:read(growing)
  return self.tracker:settle(self.analysis.job)
end

---Reads what is new.
---@return boolean news
function Session:read()
  local tracker, analysis = self.tracker, self.analysis
  tracker.news = false
  if not self.polled then
    self:poll(analysis.job)
  end
  if analysis.format and (self.pipes[1] or tracker:has_due()) and self:round(true) then
    self:poll(analysis.job)
    self:round(true)
  end
  local before = self.fetched
  self.polled, self.fetched = false, select(2, self:pipe_status())
  analysis.listing, analysis.ranks = tracker.listing, tracker.ranks
  local format = analysis.format or {}
  analysis.history.ledger.empty = tracker:place_empty(analysis.job, format.state == "file" and not format.header)
  return tracker.news or self.fetched ~= before
end

---Reads the inputs to their true end. The pipes must have ended.
function Session:finish()
  self.tracker:end_all(self.analysis.job)
  self:round(false)
  self.finished = true
end

---@param outlet? Outlet
---@param passing? boolean more will be read, so --save waits
---@return Document
function Session:document(outlet, passing)
  local analysis = self.analysis
  local unfinished = self.pipes[1] or self.tracker:has_unfinished() or analysis.job:reader().run_keys[1]
  local shows_unfinished = unfinished and not self.finished and not (analysis.tables[1] or {}).fleeting
  analysis.passing = passing
  local document = shows_unfinished and analysis:preview(outlet) or analysis:document(outlet)
  if not self.commits_later then
    self:commit()
  end
  return document
end

---Writes the state file, if there is anything new to put in it.
function Session:commit()
  if self.state and self.tracker.changed then
    settings.allow("moonsift", settings.ANY_MEMORY, settings.ANY_MEMORY)
    self.state:commit(self.analysis, self.tracker)
    self.tracker.changed = false
  end
end

return Session
