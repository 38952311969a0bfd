-- Login sessions from Linux's /var/log/wtmp, which is an array of glibc's struct utmp as on x86-64.
local UTMP = "type:i2, x2, pid:i4, line:c32, x4, user:c32, host:c256, x8, time:u4, x40"
local SESSION = "user:c32, line:c32, host:c256, start:u4"
local USER_PROCESS = 7

local function entry(entry_type, user, time)
  return string.pack("<i2c6c36c32c264I4c40", entry_type, "", "pts/0", user, "", time, "")
end

return format {
  about = "Login sessions in a wtmp file",
  binary = true,
  detect = function(head, file)
    return file.path:find("wtmp[^/]*$") ~= nil and head:find("^[\0-\9]\0") ~= nil
  end,

  kind {
    "session",
    "user, line, host, start:time, end:time, seconds:duration",
    fields = { seconds = "`end` - start" },
  },

  read = function(_, input)
    local entries <close> = spools.new(UTMP)
    local _, rest = spools.read(input, entries)
    if rest ~= "" then
      damaged("the last entry is cut off")
    end

    -- The next entry for a terminal ends the session on it.
    local ended <close> = entries:pair {
      side = "type",
      opening = USER_PROCESS,
      keys = "line",
      latest_only = true,
      into = SESSION .. ", end:u4",
      fields = { start = "opening.time", ["end"] = "closing.time" },
    }
    emit("session", ended)

    for _, left in ipairs(entries:group("type")) do
      if left:get(1).type == USER_PROCESS then
        emit("session", left:repack(SESSION, { start = "time" }))
      end
    end
  end,

  top = { by = "user", show = "sum(seconds), count as sessions, max(start) as last_login" },

  examples = {
    { entry(7, "ada", 1800000000) .. entry(8, "", 1800000090), { user = "ada", line = "pts/0", seconds = 90 } },
  },
}
