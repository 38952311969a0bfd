-- moonsift reports
-- List the reports, and the file that each came from.
local describe = require "engine.authoring.describe"

---@param invocation Invocation
---@return integer
return function(invocation)
  return describe.list("report", invocation.console)
end
