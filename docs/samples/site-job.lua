local joblog = require "joblog"

return format {
  about = "Job logs, with our own fatal messages",
  extends = "gridengine-job",
  joblog.fatal("cannot open calibration file", "no_calibration"),
  joblog.fatal("std::bad_alloc", "out_of_memory"),
}
