-- The command line: moonsift [REPORT] [OPTIONS] INPUT...
local Analysis = require "engine.analysis"
local catalog = require "script.catalog"
local errors = require "script.errors"
local native = require "native"
local options = require "engine.options"
local render = require "engine.render"
local search = require "script.search"
local settings = require "script.settings"

local command = {}

local GLANCE = 4096

---@class Console
---@field out Outlet
---@field err Outlet
---@field columns integer
---@field colour boolean
---@field unicode boolean

---@class Invocation
---@field words string[] the arguments that are not options
---@field options table<string, string|string[]>
---@field console Console

---@param arguments string[]
---@return string[]
local function rule_paths(arguments)
  local paths = {}
  for i, argument in ipairs(arguments) do
    if argument == "--" then
      break
    end
    paths[#paths + 1] = argument == "--rules" and arguments[i + 1] or argument:match("^%-%-rules=(.*)")
  end
  return paths
end

---@param argument string
---@return string name
---@return string? value that is attached to it
local function split_option(argument)
  local name, value = argument:match("^%-%-([^=]+)=(.*)")
  name = name or argument:match("^%-%-(.+)")
  if name then
    return name:gsub("-", "_"), value
  end
  name = argument == "-h" and "help" or argument == "-V" and "version" or options.long_name(argument:sub(2, 2))
  return name or errors.raise(errors.USAGE, "there is no option %s; see moonsift --help", argument:sub(1, 2)),
    argument:match("^..(.+)")
end

---@param arguments string[]
---@return string[] words
---@return table<string, string|string[]> options
local function parse(arguments)
  local words, given, i = {}, {}, 1
  while i <= #arguments do
    local argument = arguments[i]
    if argument == "--" or words[1] == "run" and words[2] then
      table.move(arguments, argument == "--" and i + 1 or i, #arguments, #words + 1, words)
      break
    elseif argument:find("^%-.") then
      local name, value = split_option(argument)
      local option = (name == "help" or name == "version") and { type = "flag" } or options.get(name)
      if not value and option.type ~= "flag" then
        i = i + 1
        value = arguments[i] or errors.raise(errors.USAGE, "%s needs a value: %s", argument, option.about or "")
      end
      if option.type == "list" then
        given[name] = given[name] or {}
        table.insert(given[name], value)
      elseif given[name] and value and given[name] ~= value then
        errors.raise(errors.USAGE, "%s is given twice", options.spelling(name))
      else
        given[name] = value or "true"
      end
    else
      words[#words + 1] = argument
    end
    i = i + 1
  end
  return words, given
end

---@param console Console
---@param messages string[]
function command.tell(console, messages)
  for _, message in ipairs(messages) do
    console.err:write("moonsift: " .. message .. "\n")
  end
end

---Writes a document to the console or the file to write.
---@param console Console
---@param output Rule
---@param produce fun(outlet: Outlet): Document, boolean? gives it, and whether its records are already out
---@return Document
---@return string[] messages for standard error
local function publish(console, output, produce)
  local target, messages = settings.values.write, nil
  local terminal = target and { columns = 0, unicode = console.unicode }
    or { columns = console.columns, colour = console.colour, unicode = console.unicode }
  local function write(outlet)
    local document, streamed = produce(outlet)
    if document.input.files == 0 and not document.input.complete and not settings.values.follow then
      errors.raise(errors.INPUT, "%s", table.concat(document.warnings, "\nmoonsift: "))
    end
    messages = render.document(document, output, outlet, terminal, streamed)
    table.move(document.warnings, 1, #document.warnings, #messages + 1, messages)
    return document
  end
  local document = target and render.to_file(target, write) or write(console.out)
  return document, assert(messages)
end

---@param request Request
---@param display Display
---@return Document
---@return string[] messages
local function run_once(request, display)
  local analysis
  local _ <close> = setmetatable({}, {
    __close = function()
      local _ <close> = analysis
    end,
  })
  local document, messages = display.publish(function(outlet)
    request.outlet, request.commits_later = outlet, true
    function request.say(text)
      display.console.out:write(text)
    end
    analysis = Analysis.open(request)
    analysis:read()
    return analysis:document(outlet), analysis.streaming
  end)
  if settings.values.state then
    analysis:commit()
  end
  return document, messages
end

---Runs a report with the options in force, to the console or the file to write.
---@param report? Rule
---@param paths string[]
---@param console Console
---@return integer code
---@return string? message
function command.report(report, paths, console)
  local output, display = render.chosen_output(), { console = console }
  function display.publish(produce)
    return publish(console, output, produce)
  end
  local follows = settings.values.follow and not (report and report.compares)
  local run = follows and require("engine.stores.following").run or run_once
  local document, messages = run({ report = report, inputs = paths, output = output }, display)
  command.tell(console, messages)
  return Analysis.status(document)
end

---A drop-in takes its original's arguments and no others.
---@param report Rule
---@param arguments string[]
---@param console Console
---@return integer code
---@return string? message
local function run_drop_in(report, arguments, console)
  settings.allow(report.path)
  local request = report.arguments(arguments, function(index)
    local path = arguments[index]
    return path ~= "-" and (native.stat(path) or {}).kind == "file" and native.read_file(path, GLANCE) or nil
  end)
  if request.problem then
    errors.raise(errors.USAGE, "%s\n%s", request.problem, report.usage)
  elseif not request.inputs then
    console.out:write(report.usage .. "\n")
    return errors.OK
  end
  options.use(request.options or {}, report)
  return command.report(report, request.inputs, console)
end

---@param name? string
---@return Rule?
local function drop_in_named(name)
  local report = name and catalog.find("report", name)
  return report and report.arguments and report or nil
end

---The report that the first word names, if it does not name an input.
---@param words string[]
---@return Rule?
local function take_report(words)
  local word = words[1]
  local report = word and word:find("^[%w_-]+$") and catalog.find("report", word)
  if report then
    table.remove(words, 1)
  elseif word and word:find("^%a[%w_-]*$") and not native.stat(word) then
    if catalog.find("format", word) then
      errors.raise(errors.USAGE, "`%s` is a format; to read the input in it, write -F %s", word, word)
    end
    local known =
      { "explain", "formats", "help", "new", "reports", "run", "test", table.unpack(catalog.names("report")) }
    errors.raise(
      errors.USAGE,
      "`%s` is not a file, a report or a command%s",
      word,
      errors.suggest(word, known):match("^; did.*") or ""
    )
  end
  return report or nil
end

---@param argv string[] the command's name, then its arguments
---@param console Console
---@param host_files RuleFile[] rules that the host has loaded
---@return integer code
---@return string? message
function command.run(argv, console, host_files)
  local arguments = table.move(argv, 2, #argv, 1, {})
  local files = search.rule_files(rule_paths(arguments))
  catalog.use(table.move(files, 1, #files, #host_files + 1, { table.unpack(host_files) }))
  local name = (argv[1] or ""):match("([^/.]*)[^/]*$"):gsub("_", "-")
  local drop_in = name ~= "moonsift" and drop_in_named(name)
  if not drop_in and drop_in_named(arguments[1]) then
    drop_in = drop_in_named(table.remove(arguments, 1))
  end
  if drop_in then
    return run_drop_in(drop_in, arguments, console)
  end
  local words, given = parse(arguments)
  if given.version then
    console.out:write(("moonsift %s (%s)\n"):format(native.version, native.libraries))
    return errors.OK
  elseif given.help or #arguments == 0 and (native.stat("-") or {}).terminal then
    words, given = { "help", words[1] }, {}
  end
  if words[1] and native.is_embedded("core/engine/commands/" .. words[1] .. ".lua") then
    options.use(given)
    return require("engine.commands." .. table.remove(words, 1)) { words = words, options = given, console = console }
  end
  catalog.problems()
  local report = take_report(words)
  if report and report.arguments then
    errors.raise(errors.USAGE, "`%s` must be the first argument, and takes only its own options", report.name)
  elseif #words == 0 and (native.stat("-") or {}).terminal then
    errors.raise(errors.USAGE, "give a file or a folder to read, or - for standard input; see moonsift --help")
  end
  options.use(given, report)
  return command.report(report, #words > 0 and words or { "-" }, console)
end

return command
