-- Lets a command show facts, rows and notes in any output, as a report does.
local render = require "engine.render"
local settings = require "script.settings"

local NO_INPUT = { files = 0, bytes = 0, lines = 0, records = 0, ignored = 0, failed = 0, complete = true }

---@param document { report: string, items: Item[], format?: string, input?: table, main?: Item, warnings?: string[] }
---@param console Console
return function(document, console)
  document.input, document.warnings = document.input or NO_INPUT, document.warnings or {}
  for _, item in ipairs(document.items) do
    document.main = document.main or item.is == "rows" and item or nil
  end
  local tell, output, target = require("engine.command").tell, render.chosen_output(), settings.values.write
  local function produce(outlet)
    local terminal = target and { columns = 0, unicode = console.unicode }
      or { columns = console.columns, colour = console.colour, unicode = console.unicode }
    tell(console, render.document(document --[[@as Document]], output, outlet, terminal))
  end
  if target then
    render.to_file(target, produce)
  else
    produce(console.out)
  end
  tell(console, document.warnings)
end
