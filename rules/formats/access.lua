-- Web server access logs: the common and combined layouts of Apache and nginx, with or without a virtual host.
local PREFIX = '{_who} [{time:time}] "{request:escaped}" {status:int} '

local who = split {
  "_who",
  "{client:[%x.:]} - {user:escaped}",
  regex [[^(?:(?<vhost>[^\s,:]+:\d+) (?=\S+(?:, \S+)* \S+ \S))?(?<client>[^\s,]+)(?:, ?[^\s,]+)* \S+ (?<user>.+)]],
}

-- The template is only a quicker way to the regex's answer for the usual request.
local request = split {
  "request",
  "{method:[A-Z]} {target:[!-~]} {protocol:[HTP/0-9.]}{$}",
  regex [[^(?<method>[A-Z][A-Z_-]*) +(?<target>.+?)(?: (?<protocol>HTTP/\S+))?$]],
}

local types = { bytes = { "size", null = "-", default = 0 }, status = "id", user = "escaped" }

return format {
  about = "Apache and nginx access logs: common, combined and virtual-host",
  every_line = true,

  kind { "request", "vhost, client, user, time, request, method, target, protocol, status, bytes, referer, user_agent" },
  line { "request", PREFIX .. '{bytes} "{referer:escaped}" "{user_agent:escaped}"', who, request, null = "-", types = types },
  line { "request", PREFIX .. "{bytes:[%d-]}{$}", who, request, null = "-", types = types },
  -- Extra fields after the common ones, as long as the line is not cut off inside a quoted one.
  line {
    "request",
    PREFIX .. "{bytes:[%d-]} {_extra}",
    who,
    request,
    when = [[matches(_extra, '^(?:[^"]++|"(?:[^"\\\\]++|\\\\.)*+")*+$')]],
    null = "-",
    types = types,
  },

  top = { by = "target", show = "count, sum(bytes), distinct(client) as clients, sum(status >= 400) as errors" },

  examples = {
    {
      '192.0.2.1 - ada [02/Jan/2027:07:40:35 +0100] "GET /a b HTTP/1.1" 200 - "-" "Tool \\"beta\\""',
      { client = "192.0.2.1", user = "ada", time = 1798872035, target = "/a b", bytes = 0, user_agent = 'Tool "beta"' },
    },
  },
}
