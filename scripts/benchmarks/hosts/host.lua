-- lua5.4 host.lua BUILD_FOLDER LOG ranks an access log's targets through the module.
local build, log = ...
package.cpath = build .. "/lua/?.so"
local sift <close> = require("moonsift").open { by = "target", show = "count, sum(bytes)", limit = 10 }
assert(sift:run("top", log))
sift:render("csv", io.write)
