-- One analysis under options of its own, for commands that run several and look at the results.
local Analysis = require "engine.analysis"
local native = require "native"
local options = require "engine.options"
local render = require "engine.render"
local settings = require "script.settings"

local trial = {}

---@class Trial
---@field inputs (string|Pushed)[]
---@field options table<string, any>[] later ones win, and false removes one; one that names a file may give its text
---@field report? Rule
---@field output? Rule

---Options that say where a command's own result goes, and so are not for its trials.
trial.UNSHOWN = { output = false, write = false, table = false, limit = false, sort = false }

---What detection would see of an input in a run. Nothing, if it cannot be opened.
---@param input string|Pushed
---@return File? file
---@return string head
function trial.peek(input)
  local job <close> = native.job {}
  local pushed = type(input) == "table"
  job:add(pushed and input.path or input, true, pushed)
  if pushed then
    job:push(1, input.text)
  end
  return job:peek(1)
end

---@param request Trial
local function use_options(request)
  local given, files, own = {}, {}, request.report and request.report.options or {}
  for _, source in ipairs(request.options) do
    for key, value in pairs(source) do
      local name = key:gsub("-", "_")
      local text = value and (own[name] or options.get(name)).type == "input" and type(value) == "table"
      files[name], given[name] =
        text and value or nil, not text and value and (type(value) == "table" and value or tostring(value)) or nil
    end
  end
  options.use(given, request.report)
  for name, file in pairs(files) do
    settings.values[name] = file
  end
end

---@param request Trial
---@return Document document as an output gets it
---@return string text what the report wrote, or what the output made of it
function trial.run(request)
  local before, pieces, output = settings.values, {}, request.output
  local _ <close> = setmetatable({}, {
    __close = function()
      settings.use(before)
    end,
  })
  use_options(request)
  local outlet = render.into(pieces)
  local analysis <close> = Analysis.open { report = request.report, inputs = request.inputs }
  analysis:read()
  analysis.context.say = outlet:writer()
  local document = analysis:document(outlet)
  local function capture(shown, ...)
    document = shown
    return output and output.render(shown, ...)
  end
  local capturing = setmetatable({ render = capture }, { __index = output or { path = "moonsift" } })
  render.document(document, capturing, outlet, { columns = 0 })
  return document, table.concat(pieces)
end

return trial
