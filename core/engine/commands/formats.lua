-- moonsift formats
-- List the formats, and the file that each came from.
local describe = require "engine.authoring.describe"

---@param invocation Invocation
---@return integer
return function(invocation)
  return describe.list("format", invocation.console)
end
