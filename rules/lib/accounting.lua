-- What the formats of schedulers' accounting share.
local accounting = {}

---Who uses the cluster, and how well.
accounting.top = {
  by = "user",
  show = [[count as jobs, sum(ok == false) as failed, sum(cpus * wall_s) / 3600 as core_hours,
           ratio(sum(choose(cpus * wall_s ~= nil, cpu_s)) / sum(choose(cpu_s ~= nil, cpus * wall_s))) as cpu_eff,
           mean(start - submit) as mean_wait, max(mem_used) as mem_max]],
  sort = "core_hours",
}

---The type of a name that is left empty when there is none.
accounting.name = { "text", null = "" }

---Several maps as one, in which the later win.
---@param ... table
---@return table
function accounting.merged(...)
  local all = {}
  for _, map in ipairs { ... } do
    for key, value in pairs(map) do
      all[key] = value
    end
  end
  return all
end

return accounting
