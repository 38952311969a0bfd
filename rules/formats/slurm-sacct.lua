-- What sacct prints, with any columns in any order. lib/sacct.lua turns the header into the lines that read the rows.
local accounting = require "accounting"

return format {
  about = "Slurm accounting as sacct prints it: -P, -p or fixed width, with any columns",
  plain_text = true,
  every_line = true,
  report = "jobs",
  top = accounting.top,

  options = {
    fields = { value = "A,B", about = "the columns of a dump with no header, as given to sacct --format" },
    delimiter = { value = "TEXT", about = "what separates the columns, if there is no header to show it" },
  },

  detect = function(head)
    local start = head:sub(1, 2048)
    local possible = options.fields or start:find("|", 1, true) or start:lower():find("jobid", 1, true)
    return possible ~= nil and require("sacct_header").is_sacct(head)
  end,
  header = function(head)
    return require("sacct_header").read(head)
  end,
  layout = function(header)
    return require("sacct").layout(header)
  end,

  require("job").kind,
  require("slurm").kind,

  examples = {
    {
      "JobID|JobName|State|Elapsed|AllocCPUS|NTasks|TotalCPU|ReqMem|MaxRSS\n"
        .. "720|sort | uniq|COMPLETED|00:01:40|8||12:00.000|2Gc|\n"
        .. "720.batch|batch|COMPLETED|00:01:40|8|1|00:00.040||20480K\n"
        .. "720.0|solver|COMPLETED|00:01:39|8|8|11:59.960||1572864K\n",
      { id = "720", name = "sort | uniq", state = "completed", cpu_eff = 0.9, mem_eff = 0.75 },
    },
  },
}
