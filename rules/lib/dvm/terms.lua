-- The names that DVM gives to things.
local terms = {}

-- stylua: ignore
terms.TYPES = {
  [5] = "REDUC", [6] = "SREDUC", [7] = "WREDUC", [9] = "SHAD", [10] = "SSHAD", [11] = "WSHAD",
  [13] = "RACC", [14] = "SRACC", [15] = "WRACC", [17] = "REDISTR", [18] = "SREDISTR", [19] = "WREDISTR",
  [20] = "PREFIX", [21] = "SEQ", [22] = "PAR", [23] = "USER",
}

---The times that an interval has on each processor, in the order of the original's tables.
terms.VALUES = {
  { key = "lost", title = "Lost time" },
  { key = "insuf_user", title = "User insufficient par." },
  { key = "insuf_sys", title = "Sys.insufficient par." },
  { key = "idle", title = "Idle time" },
  { key = "comm", title = "Communication", column = "Communic" },
  { key = "real_sync", title = "Real synchronization", column = "Real_sync" },
  { key = "sync", title = "Synchronization", column = "Synchro" },
  { key = "variation", title = "Variation", column = "Variation" },
  { key = "overlap", title = "Overlap", column = "Overlap" },
  { key = "imbalance", title = "Load imbalance" },
  { key = "exec", title = "Execution time" },
  { key = "user_cpu", title = "User CPU time" },
  { key = "sys_cpu", title = "Sys. CPU time" },
  { key = "io", title = "I/O time" },
  { key = "start", title = "Start operation" },
  { key = "thread_user", title = "Threads user time" },
  { key = "thread_sys", title = "Threads system time" },
  { key = "gpu_productive", title = "Productive time GPU" },
  { key = "gpu_lost", title = "Lost time GPU" },
}

---Those that each collective operation has too.
terms.OPERATION_VALUES = table.move(terms.VALUES, 5, 9, 1, {})

---`calls`, `comm` and `real_sync` say which groups, counted from 0, give each figure.
terms.OPERATIONS = {
  { key = "io", title = "I/O", calls = 13, comm = { 13 }, real_sync = { 13 } },
  { key = "reduction", title = "Reduction", calls = 3, comm = { 2, 3 }, real_sync = { 3 } },
  { key = "shadow", title = "Shadow", calls = 6, comm = { 5, 6, 11 }, real_sync = { 6, 11 } },
  { key = "remote", title = "Remote access", calls = 14, comm = { 14 }, real_sync = { 14 } },
  { key = "redistribution", title = "Redistribution", calls = 9, comm = { 9 }, real_sync = { 9 } },
}

-- stylua: ignore
local COMMON_GROUPS = {
  "UserGrp", "MsgPasGrp", "StartRedGrp", "WaitRedGrp", "RedGrp", "StartShdGrp", "WaitShdGrp", "ShdGrp", "DistrGrp",
  "ReDistrGrp", "MapPLGrp", "DoPLGrp", "ProgBlockGrp", "IOGrp", "RemAccessGrp", "UserDebGrp", "StatistGrp",
}
-- stylua: ignore
local LAST_GROUPS = {
  v4 = { "SystemGrp" },
  v5 = {
    "DvmhCpyHtoDTime", "DvmhCpyHtoDBytes", "DvmhCpyDtoHTime", "DvmhCpyDtoHBytes", "DvmhCpyDtoDTime", "DvmhCpyDtoDBytes",
    "DvmhCyclePortionTime", "DvmhArrayTransformTime", "DvmhArrayTransformBytes", "DvmhArrayReductionTime", "SystemGrp",
  },
}

---The groups of library calls, which are the rows and the columns of an interval's matrix.
---@param layout "v4"|"v5"
---@return string[]
function terms.groups(layout)
  local last = LAST_GROUPS[layout]
  return table.move(last, 1, #last, #COMMON_GROUPS + 1, { table.unpack(COMMON_GROUPS) })
end

---What is measured on a GPU, from 0. Those that are not in seconds are in bytes.
terms.METRICS = {
  [0] = { title = "Kernel executions", unit = "seconds" },
  [16] = { title = "GET_ACTUAL", unit = "bytes" },
  [17] = { title = "Loop execution", unit = "seconds" },
  [18] = { title = "Data reorganization", unit = "bytes" },
  [19] = { title = "Reduction", unit = "seconds" },
  [20] = { title = "GPU Runtime compilation", unit = "seconds" },
  [21] = { title = "Page lock host memory", unit = "seconds" },
}
for i, purpose in ipairs { "", "[Shadow] ", "[Remote] ", "[Redistribution] ", "[Region IN] " } do
  for j, direction in ipairs { "GPU to CPU", "CPU to GPU", "GPU to GPU" } do
    terms.METRICS[3 * (i - 1) + j] = { title = purpose .. "Copy " .. direction, unit = "bytes" }
  end
end

return terms
