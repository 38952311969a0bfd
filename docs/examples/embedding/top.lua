-- Prints the three targets of an access log that send the most bytes: lua5.4 top.lua access.log
local moonsift = require "moonsift"

local sift <close> = moonsift.open { by = "target", show = "sum(bytes) as sent", limit = 3 }
assert(sift:run("top", ...))
for _, row in ipairs(sift:rows "top") do
  print(("%d %s"):format(row.sent, row.target))
end
