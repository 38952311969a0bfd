-- --state FILE: a store that also holds the tracker's marks and the formats' states. It is replaced whole, under a
-- lock, so a run's rows and positions are kept together or not at all.
local History = require "engine.stores.history"
local StoreFile = require "engine.stores.file"
local catalog = require "script.catalog"
local errors = require "script.errors"
local native = require "native"
local settings = require "script.settings"
local sorted_keys = require "script.sorted_keys"

---@class Progress
---@field entries Entry[]
---@field watched table<string, boolean>
---@field states? string packed: those of files by their place in `entries`, and those of runs by plan key
---@field run_keys? string[]

---@class StateFile
---@field path string
---@field history History
---@field progress Progress
---@field private lock table
---@field private rules table<string, string>
local StateFile = {}
StateFile.__index = StateFile

local LOCK_WAITS, LOCK_WAIT_SECONDS = 200, 0.05

function StateFile:close()
  self.lock:close()
end

---Waits a while for any other run to end.
---@param path string
---@return table lock
local function take_lock(path)
  local lock, problem = native.hold(path .. ".lock", true)
  for _ = 1, lock and LOCK_WAITS or 0 do
    local locked
    locked, problem = lock:lock()
    if locked then
      return lock
    elseif problem or native.wait(LOCK_WAIT_SECONDS) then
      break
    end
  end
  local _ <close> = lock
  return errors.raise(errors.OUTPUT, "cannot lock %s: %s", native.printable(path), problem or "another run is using it")
end

---@param path string
---@return StateFile
function StateFile.open(path)
  StoreFile.check_target(path)
  return setmetatable({ path = path, lock = take_lock(path), rules = {} }, StateFile)
end

function StateFile:load()
  local status, problem = native.stat(self.path)
  if not status and not problem:find("^No such file") then
    errors.raise(errors.INPUT, "%s: %s", native.printable(self.path), problem)
  end
  self.history = History.open { status and status.size > 0 and self.path or nil }
  self.history.exact, self.progress = true, { entries = {}, watched = {} }
  local store = self.history.stores[1]
  if store and not store.description.progress then
    local layout = "%s was made by --save, so it does not say how far its logs were read"
    errors.raise(errors.USAGE, layout, native.printable(self.path))
  elseif store then
    self.progress, self.rules = native.decode(store:piece(store.description.progress)), store.description.rules or {}
    if type(self.progress) ~= "table" or type(self.progress.entries) ~= "table" then
      store:refuse("its marks cannot be read")
    end
  end
end

---A digest of a rule's text, and of the rules and site libraries that it may draw on.
---@param rule Rule
---@return string
local function digest_of(rule)
  local text, libraries = native.embedded(rule.path) or "", {}
  for _, file in ipairs(rule.site and catalog.site_files() or {}) do
    text, libraries[#libraries + 1] = file.path == rule.path and file.text or text, file.library and file.text or nil
  end
  local base = rule.extends and digest_of(catalog.get("format", rule.extends, rule)) or ""
  return native.digest(text .. base .. table.concat(libraries))
end

---The rules that decide what goes into the tables. A report does so only through its functions.
---@param analysis Analysis
---@return table<string, string> digests
local function rules_used(analysis)
  local digests, report = {}, analysis.report
  for name in pairs(analysis.history.ledger:summary().files) do
    local format = catalog.find("format", name)
    digests[("format `%s`"):format(name)] = format and digest_of(format)
  end
  digests[("report `%s`"):format(report.name)] = report.functions and digest_of(report)
  return digests
end

---Refuses to go on under a rule that has changed.
---@param analysis Analysis
---@return boolean changed one has, and the user accepts that
function StateFile:check_rules(analysis)
  local now = rules_used(analysis)
  for _, rule in ipairs(sorted_keys(self.rules)) do
    if now[rule] ~= self.rules[rule] then
      local layout = "the %s has changed since %s was written; "
        .. "start a new state file, or add --accept-rules to go on with what was counted so far"
      return settings.values.accept_rules or errors.raise(errors.USAGE, layout, rule, native.printable(self.path))
    end
  end
  return false
end

---@param key string
---@return Rule
local function format_of(key)
  return catalog.get("format", native.decode(key)[1])
end

---Gives the Reader the states that earlier runs left.
---@param reader Reader
---@param indexes table<Entry, integer>
function StateFile:restore(reader, indexes)
  local progress = self.progress
  for owner, state in pairs(progress.states and require("engine.stores.states").unpack(progress.states) or {}) do
    reader.states[type(owner) == "string" and format_of(owner) or indexes[progress.entries[owner]]] = state
  end
  reader.run_keys = progress.run_keys or {}
end

---@param reader Reader
---@param tracker Tracker
---@return string
local function progress_of(reader, tracker)
  local entries, states = {}, {}
  for _, entry in ipairs(tracker.entries) do
    if entry.print then
      entries[#entries + 1] = entry
      states[#entries] = reader.states[tracker.indexes[entry]]
    end
  end
  for _, key in ipairs(reader.run_keys) do
    states[key] = reader.states[format_of(key)]
  end
  local packed = next(states) and require("engine.stores.states").pack(states)
  return native.serialize { entries = entries, watched = tracker.watched, states = packed, run_keys = reader.run_keys }
end

---What is said of a file that was not read is said again by each run that finds it so, and is not saved.
---@param analysis Analysis
---@param tracker Tracker
function StateFile:commit(analysis, tracker)
  local saving, history, read = require "engine.stores.saving", self.history, {}
  for _, entry in ipairs(tracker.entries) do
    read[entry.rank] = read[entry.rank] or entry.key ~= nil
  end
  local accounts = history.ledger:accounts({ warnings = {}, complete = true, skipped = 0 }, function(note)
    return note.places[1].path ~= nil and read[note.places[1].input]
  end)
  accounts.counts.empty, history.runs[1] = 0, history.runs[1] or saving.new_run(analysis)
  saving.write(analysis, self.path, {
    accounts = accounts,
    runs = history.runs,
    inputs = tracker.ranks,
    progress = progress_of(analysis.job:reader(), tracker),
    rules = rules_used(analysis),
  })
end

return StateFile
