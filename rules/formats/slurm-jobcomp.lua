-- The log of Slurm's jobcomp/filetxt plugin: a line for each run that ended, with no CPU or memory use.
local accounting = require "accounting"
local merged = require "merged"
local slurm = require "slurm"

-- Name and WorkDir hold any text, unquoted, so each runs up to the keys that must follow it.
local RUN = regex [[(?x) ^JobId=(?<_job>\d+) \ UserId=(?<user>[^(]*)\(\d*\) \ GroupId=(?<group>[^(]*)\(\d*\)
  \ Name=(?<name>.*?) \ JobState=(?<_state>\w+) \ Partition=(?<queue>\S*) \ TimeLimit=(?<time_limit_s>\S*)
  \ StartTime=(?<start>\S*) \ EndTime=(?<end>\S*) \ NodeList=(?<hosts>\S*) \ NodeCnt=(?<nodes>\d+)
  \ ProcCnt=(?<cpus>\d+) (?: \ WorkDir=(?<workdir>.*?) (?: \ (?<_newer>ReservationName=.*) | \ ?$ ) | \ ?$ )]]

return format {
  about = "Slurm's job completion log (jobcomp/filetxt)",
  plain_text = true,
  every_line = true,
  report = "jobs",
  top = accounting.top,

  detect = function(head)
    return head:find("^%s*JobId=%d+ UserId=") ~= nil or head:sub(1, 2048):find("\nJobId=%d+ UserId=") ~= nil
  end,

  require("job").kind,
  slurm.kind,
  line {
    "job",
    RUN,
    split { "_newer", key_values {} },
    -- Old versions stop after WorkDir. A crash can cut a line off, and the next is then joined to it.
    when = [[(_newer == nil or contains(_newer, " ExitCode=")) and not matches(_head, ".JobId=\d+ UserId=")]],
    types = {
      name = accounting.name,
      account = accounting.name,
      queue = accounting.name,
      qos = accounting.name,
      hosts = { "text", null = "(null)" },
      submit = slurm.time,
      start = slurm.time,
      ["end"] = slurm.time,
      time_limit_s = slurm.minutes,
      _mem = slurm.requested_size,
    },
    fields = merged(slurm.outcome, {
      id = 'coalesce(ArrayJobId .. "_" .. ArrayTaskId, HetJobId .. "+" .. HetJobOffset, _job)',
      account = "Account",
      cluster = "Cluster",
      qos = "QOS",
      state = pure(function(_state)
        return _state == "PENDING" and "requeued" or slurm.state(_state)
      end),
      _exitcode = "ExitCode",
      submit = "SubmitTime",
      start = "choose(hosts ~= nil, start)",
      wall_s = "choose(hosts ~= nil, `end` - start, 0)",
      _mem = slurm.tres("Tres", "mem"),
      mem_req = "nullif(_mem, 0)",
      gpus = slurm.tres("Tres", "gres/gpu"),
    }),
  },

  examples = {
    {
      "JobId=18 UserId=ben(2002) GroupId=lab(50) Name=run 2 State=ok JobState=FAILED Partition=short TimeLimit=3 "
        .. "StartTime=2027-01-02T06:41:25 EndTime=2027-01-02T06:41:30 NodeList=node02 NodeCnt=1 ProcCnt=2 "
        .. "WorkDir=/home/ben/my data ReservationName= Tres=cpu=2,mem=250M,node=1 Account=biology QOS=normal "
        .. "ArrayJobId=4 ArrayTaskId=2 DerivedExitCode=0:0 ExitCode=3:0 ",
      { id = "4_2", name = "run 2 State=ok", state = "failed", exit_code = 3, wall_s = 5, mem_req = 262144000 },
    },
  },
}
