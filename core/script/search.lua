-- The search path for a site's rules. The current folder is never on it.
local errors = require "script.errors"
local native = require "native"

local search = {}

---@param path string
---@param name string
---@return RuleFile
local function read_rule(path, name)
  local text, problem = native.read_file(path)
  return { name = name, path = path, text = text or "", problem = problem and path .. ": " .. problem }
end

---@param files RuleFile[]
---@param folder string
local function add_folder(files, folder)
  for path in native.walk(folder):gmatch("[^\0]+") do
    local inside = path:sub(#folder + 1):match("^/*(.+)%.lua$")
    local base = inside and inside:match("[^/]+$")
    if base and not base:find("^%.") and not base:find("%.d$") then
      local library = inside:match("^lib/(.+)")
      files[#files + 1] = read_rule(path, library and library:gsub("/", ".") or base)
      files[#files].library = library and true
    end
  end
end

---@param files RuleFile[]
---@param path string
---@param asked boolean
local function add_path(files, path, asked)
  local status, problem = native.stat(path)
  if not status and asked then
    errors.raise(errors.USAGE, "cannot read the rules in %s: %s", path, problem)
  elseif status and status.kind == "folder" then
    add_folder(files, path)
  elseif status then
    files[#files + 1] = read_rule(path, (path:match("[^/]+$"):gsub("%.lua$", "")))
    files[#files].asked = asked
  end
end

---The rule files under the given paths, MOONSIFT_PATH, and the user's and the system's configuration.
---@param given string[]
---@return RuleFile[]
function search.rule_files(given)
  local files = {}
  for _, path in ipairs(given) do
    add_path(files, path, true)
  end
  if native.no_site_rules then
    return files
  end
  for path in (native.variable("MOONSIFT_PATH") or ""):gmatch("[^:]+") do
    add_path(files, path, false)
  end
  local home, configuration = native.variable("HOME"), native.variable("XDG_CONFIG_HOME")
  configuration = configuration and configuration:match("^/.*") or home and home:find("^/") and home .. "/.config"
  if configuration then
    add_path(files, configuration .. "/moonsift/rules", false)
  end
  add_path(files, "/etc/moonsift/rules", false)
  return files
end

return search
