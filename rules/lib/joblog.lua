-- The messages in a batch job's output that decide its status, for gridengine-job and the rules that extend it.
local joblog = {}

local LONGEST_CAUSE = 200

---@class Verdict
---@field status string
---@field state? string by default it follows from the status
---@field line integer
---@field text? string

---@param rank "fatal"|"stopped"
---@return fun(source: string, status: string, state?: string): table
local function message(rank)
  return function(source, status, state)
    return line {
      regex(source),
      function(self, _line, _head)
        -- The line may be a long one, with the message glued on at its end.
        self.job[rank] = self.job[rank]
          or { status = status, state = state, line = _line, text = _head:sub(-LONGEST_CAUSE):match("%S.*%S") }
      end,
    }
  end
end

---A line that fails its job whatever the exit status. The job's first such line gives the status.
joblog.fatal = message "fatal"

---The same, but any fatal line outranks it, even a later one.
joblog.stopped = message "stopped"

return joblog
