return report {
  about = "Volumes whose backups fail",
  options = { tolerate = { about = "failures that are no cause for alarm", type = "int", value = "N", default = 0 } },

  tables = {
    volumes = {
      from = "backup",
      by = "volume",
      show = "sum(failed) as failures, count as runs, last(result) as latest",
      having = "failures > 0",
    },
  },

  build = function(tables)
    local worst = tables.volumes[1]
    return {
      fact { "volumes", #tables.volumes, label = "volumes with failures" },
      rows { "unreliable", tables.volumes },
      worst and worst.failures > options.tolerate and failure("Check the backups of " .. worst.volume .. "."),
    }
  end,

  examples = {
    {
      "=== Backup 1 of home ===\nResult: failed\n=== Backup 2 of mail ===\nResult: OK\n",
      facts = { volumes = 1 },
      tables = { unreliable = { { volume = "home", failures = 1 } } },
    },
  },
}
