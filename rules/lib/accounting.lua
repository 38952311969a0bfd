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

---What makes two records the same run of a job. Reruns repeat the id, so a requeued run is known only by its start.
accounting.identity =
  [[choose(start ~= nil or state ~= "requeued", hash(id, floor(coalesce(start, `end`, submit, 0))))]]

---The type of a name that is left empty when there is none.
accounting.name = { "text", null = "" }

return accounting
