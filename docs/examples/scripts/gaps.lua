-- The time from each user's job to their next.
-- luacheck: read globals analyze aggregate
local jobs = analyze { arg[1], report = "records", from = "job" }

local gaps, last = {}, {}
for _, job in ipairs(jobs.rows) do
  gaps[#gaps + 1] = last[job.user] and { user = job.user, gap = job.time - last[job.user] }
  last[job.user] = job.time
end

local users = aggregate(gaps, { by = "user", show = "max(gap), p50(gap)", types = { gap = "duration" }, limit = 3 })
return { fact { "jobs", #jobs.rows }, rows { "gaps", users } }
