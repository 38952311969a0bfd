-- Errors with the codes of moonsift.h, and the places in rules that they point to.
local native = require "native"
local sorted_keys = require "script.sorted_keys"

local errors = { OK = 0, CHECK_FAILED = 1, INCOMPLETE = 2, USAGE = 3, RULE = 4, INPUT = 5, OUTPUT = 6, LIMIT = 7 }

local Failure = { __metatable = "error" }

function Failure.__tostring(failure)
  return failure.message
end

---@param code integer
---@param layout string
---@param ... any
---@return any
function errors.raise(code, layout, ...)
  return error(setmetatable({ code = code, message = layout:format(...) }, Failure))
end

---The code and message of whatever was raised.
---@param raised any
---@return integer code
---@return string message
function errors.describe(raised)
  if type(raised) == "table" and raised.code then
    return raised.code, raised.message
  end
  return errors.RULE, tostring(raised)
end

---The innermost line of a rule that is running, as `file:line`.
---@type fun(): string
errors.rule_place = native.rule_place

---Whether a place is in a file of the site's.
---@param place string|false|nil
---@return boolean
function errors.at_site(place)
  return place and place:find(":%d+$") and not native.is_embedded((place:gsub(":%d+$", ""))) or false
end

---The first line of a site's rule, from `place` on, that matches a Lua pattern outside a comment.
---@param place string|false|nil
---@param pattern string
---@return string?
local function locate(place, pattern)
  local path, first = (place or ""):match("^(.*):(%d+)$")
  for _, file in ipairs(path and require("script.catalog").site_files() or {}) do
    local number = 0
    for line in (file.path == path and file.text or ""):gmatch("[^\n]*") do
      number = number + 1
      if number >= tonumber(first) and not line:find("^%s*%-%-") and line:find(pattern) then
        return path .. ":" .. number
      end
    end
  end
  return nil
end

---Where a key is set, in the table that starts at `place`.
---@param place string|false|nil
---@param key string
---@return string|false|nil
function errors.key_place(place, key)
  return locate(place, "%f[%w_]" .. key:gsub("%p", "%%%0") .. "%s*=") or place
end

---Where a text of a report's table was written: in the site's format, as part of its `top`, or else in the report.
---@param text any
---@param report Rule
---@param format? Rule
---@return string
function errors.text_place(text, report, format)
  local pattern = type(text) == "string" and "=[%s{]*[\"'[]+" .. text:sub(1, 30):gsub("%p", "%%%0") or "$^"
  return format and locate(format.place, pattern) or locate(report.place, pattern) or report.place
end

local SYNTAX_ADVICE = {
  { "near '%]'$", "]] ends a long string, so one that holds it or ends in ] is written [=[...]=]" },
  { "'}' expected.* near '", "a comma may be missing before that" },
  { "'}' expected.* near <eof>", "a closing } is missing" },
  { "invalid escape sequence", "a regex goes in long brackets, where a backslash is plain: regex [[\\d+]]" },
}

---Lua's message for a mistake of syntax, with its usual cause.
---@param message string
---@return string
function errors.advise(message)
  for _, advice in ipairs(SYNTAX_ADVICE) do
    if message:find(advice[1]) then
      return message .. "; " .. advice[2]
    end
  end
  return message
end

---A mistake in a rule at `place`, which by default is the line being run. `false` blames the command line.
---@param place string|false|nil
---@param layout string
---@param ... any
---@return any
function errors.mistake(place, layout, ...)
  if place == false then
    errors.raise(errors.USAGE, layout, ...)
  end
  return errors.raise(errors.RULE, "%s: %s", place or errors.rule_place(), layout:format(...))
end

---What to add to a message about an unknown name: the nearest known one, or else all of them.
---@param name any
---@param known string[]
---@return string
function errors.suggest(name, known)
  return require("script.suggest")(name, known)
end

---Two more lines for a message: a text, and a caret under one of its bytes.
---@param text string
---@param position integer
---@return string
function errors.caret(text, position)
  local before = native.printable(text:sub(1, position - 1))
  return ("\n  %s\n  %s^"):format(native.printable(text), (" "):rep(utf8.len(before) or #before))
end

---Checks a table that a rule wrote against the keys that it may have, each with its Lua types: "string|table".
---@param what string
---@param given any
---@param allowed table<string, string>
---@param place? string
function errors.check_keys(what, given, allowed, place)
  if type(given) ~= "table" then
    errors.mistake(place, "%s takes a table in braces, not a %s", what, type(given))
  end
  for key, value in pairs(given) do
    local types = allowed[key]
    if type(key) == "string" and not types then
      local hint = errors.suggest(key, sorted_keys(allowed))
      errors.mistake(errors.key_place(place or errors.rule_place(), key), "%s has no key `%s`%s", what, key, hint)
    elseif types and types ~= "any" and not types:find(type(value), 1, true) then
      place = errors.key_place(place or errors.rule_place(), key)
      errors.mistake(place, "`%s` of %s must be a %s, not a %s", key, what, (types:gsub("|", " or ")), type(value))
    end
  end
end

return errors
