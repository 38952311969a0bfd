-- moonsift new NAME SAMPLE
-- Draft the format NAME.lua from a sample of a log.
--
-- The draft has a template for each common shape of line, typed fields, a table and examples. NAME may include a
-- folder, and SAMPLE may be several files or - for standard input. An existing file is never replaced.
local Analysis = require "engine.analysis"
local catalog = require "script.catalog"
local counted = require("engine.accounts").counted
local errors = require "script.errors"
local native = require "native"
local render = require "engine.render"

local NEXT_STEPS = [[

Rename its kinds and fields, delete the lines that you do not need, and then:
  moonsift test RULE
  moonsift explain --rules RULE SAMPLE
  moonsift --rules RULE SAMPLE
Every run finds it once it is in ~/.config/moonsift/rules or /etc/moonsift/rules.
]]

---@param path string
---@return string
local function for_shell(path)
  return path:find("^[%w_./+:@%%,-]+$") and path or "'" .. path:gsub("'", [['\'']]) .. "'"
end

---@param inputs string[]
---@param outlet Outlet
---@return Document
local function draft(inputs, outlet)
  local analysis <close> = Analysis.open { report = catalog.get("report", "draft"), inputs = inputs }
  analysis:read()
  local document = analysis:document(outlet)
  if not document.input.complete then
    errors.raise(errors.INPUT, "%s", table.concat(document.warnings, "\nmoonsift: "))
  end
  return document
end

---@param path string
---@return Rule?
local function format_of(path)
  if path == "-" or (native.stat(path) or {}).kind ~= "file" then
    return nil
  end
  local file, head = require("engine.authoring.trial").peek(path)
  local verdict = file and require("engine.detect").best(head, file)
  return verdict and verdict.format or nil
end

---@param invocation Invocation
---@return integer
return function(invocation)
  local inputs, console = { table.unpack(invocation.words, 2) }, invocation.console
  if not inputs[1] then
    errors.raise(errors.USAGE, "give the new format's name and a sample of its log: moonsift new NAME SAMPLE")
  end
  local path = invocation.words[1]:gsub("%.lua$", "") .. ".lua"
  local name = path:match("([^/]*)%.lua$")
  if not name:find("^%w[%w_-]*$") then
    errors.raise(errors.USAGE, "`%s` cannot name a format: use letters, digits, - and _, and give it first", name)
  elseif native.stat(path) then
    errors.raise(errors.OUTPUT, "%s exists already; choose another name, or remove it", path)
  end
  local document = render.to_file(path, function(outlet)
    return draft(inputs, outlet)
  end, true)
  console.out:write(("Wrote %s from %s.\n"):format(path, counted(document.input.lines, "line")))
  for _, item in ipairs(document.items) do
    console.out:write(item.text .. "\n")
  end
  local known = format_of(inputs[1])
  if known then
    console.out:write(
      ("The format `%s` reads this log already; see moonsift help %s.\n"):format(known.name, known.name)
    )
  end
  if catalog.find("format", name) then
    console.out:write(("There is a format `%s` already, which this one will override.\n"):format(name))
  end
  local words = { RULE = for_shell(path), SAMPLE = inputs[1] == "-" and "LOG" or for_shell(inputs[1]) }
  words.SAMPLE = known and ("-F %s %s"):format(name, words.SAMPLE) or words.SAMPLE
  console.out:write((NEXT_STEPS:gsub("%u%u+", words)))
  return errors.OK
end
