-- Web server access logs: the common and combined layouts of Apache and nginx, with or without a virtual host.

-- The template is only a quicker way to the regex's answer for the usual case.
local who = split {
  "_who",
  "{client:[%d.]} - {user}",
  regex [[^(?:(?<vhost>[^\s,:]+:\d+) (?=\S+(?:, \S+)* \S+ \S))?(?<client>[^\s,]+)(?:, ?[^\s,]+)* \S+ (?<user>.+)]],
}
local request = split {
  "request",
  regex [[^(?<method>[A-Z][A-Z_-]*) +(?<target>.*?\S)(?: +HTTP/(?<_version>\S+))? *$]],
}

local AGENT = '{bytes} "{referer:escaped}" "{user_agent:escaped}"'

-- Nearly every line has a plain request, which is quickest taken apart along with the rest.
local usual_line = line {
  "request",
  [[{_who} [{time:time}] "{method:[A-Z]} {target:[^%s"\]} HTTP/{_version:[%d.]}" {status:id} ]] .. AGENT,
  who,
  split { "_head", '{} [{:time}] "{request:escaped}"' },
  null = "-",
}

---@param ending string the template after the status
---@param when? string
---@return table
local function request_line(ending, when)
  local template = '{_who} [{time:time}] "{request:escaped}" {status:id} ' .. ending
  return line { "request", template, who, request, when = when, null = "-" }
end

return format {
  about = "Apache and nginx access logs: common, combined and virtual-host",
  every_line = true,

  kind {
    "request",
    "vhost, client, user, time, request, method, target, protocol",
    "status, bytes, referer, user_agent",
  },
  usual_line,
  request_line(AGENT),
  request_line "{bytes:[%d-]}{$}",
  -- Other fields may follow the common ones, but the line must not be cut off inside a quoted one.
  request_line("{bytes:[%d-]} {_more}", [[matches(_more, '^(?:[^"]++|"(?:[^"\\\\]++|\\\\.)*+")*+$')]]),

  types = { bytes = { "size", null = "-", default = 0 }, user = "escaped" },
  fields = { protocol = '"HTTP/" .. _version', user = [[choose(user == '""', "", user)]] },

  top = { by = "target", show = "count, sum(bytes), distinct(client) as clients, sum(status >= 400) as errors" },

  examples = {
    {
      '192.0.2.1 - ada [02/Jan/2027:07:40:35 +0100] "GET /a b HTTP/1.1" 200 - "-" "Tool \\"beta\\""',
      { client = "192.0.2.1", user = "ada", time = 1798872035, target = "/a b", bytes = 0, user_agent = 'Tool "beta"' },
    },
  },
}
