-- Handing a document to an output, with --sort, --limit and --table applied, and writing files whole.
local catalog = require "script.catalog"
local copy = require "script.copy"
local errors = require "script.errors"
local expression = require "engine.expression"
local native = require "native"
local query = require "engine.query"
local settings = require "script.settings"
local sorted_keys = require "script.sorted_keys"

local render = {}

local NONE = {}

---The output that the options ask for: by name, or by the extension of the file to write.
---@return Rule
function render.chosen_output()
  local values = settings.values
  local extension = (not values.output and values.write or ""):lower():match("%.(%w+)$")
  for _, output in ipairs(extension and catalog.all("output") or {}) do
    if (" " .. (output.extensions or output.name) .. " "):find(" " .. extension .. " ", 1, true) then
      return output
    end
  end
  return catalog.get("output", values.output or "text")
end

---Calls `produce` with an outlet to a file, which appears only if it returns.
---@param path string
---@param produce fun(outlet: Outlet): any
---@param exclusive? boolean refuse to replace a file
---@return any
function render.to_file(path, produce, exclusive)
  local file <close>, problem = native.replace(path)
  if not file then
    errors.raise(errors.OUTPUT, "cannot write %s: %s", path, problem)
  end
  local outlet <close> = native.file_outlet(file, path, settings.values.threads == 1)
  local result = produce(outlet)
  local done, why = file:commit(false, exclusive)
  return done and result or not done and errors.raise(errors.OUTPUT, "cannot write %s: %s", path, why) or nil
end

---An outlet that adds what it is given to a list, or with none drops it.
---@param pieces? string[]
---@return Outlet
function render.into(pieces)
  local function add(bytes, more, ...)
    if pieces then
      pieces[#pieces + 1] = type(bytes) == "string" and bytes or bytes:bytes()
    end
    if type(bytes) == "userdata" then
      bytes:close()
    end
    return more and add(more, ...)
  end
  local outlet = { close = type }
  function outlet.write(_, bytes)
    add(bytes)
  end
  function outlet.writer()
    return add
  end
  return outlet --[[@as Outlet]]
end

local TYPE_ORDER = { boolean = 1, number = 2, string = 3 }

---The rows in the order of --sort, with nulls last and ties as they were.
---@param item Item
---@param text string
---@return table[]
local function sorted_rows(item, text)
  local wanted, ascending = query.sort_order(text)
  local names, name = {}, nil
  for i, column in ipairs(item.columns) do
    names[i], name =
      column.name, name or expression.squeezed(column.name) == expression.squeezed(wanted) and column.name
  end
  if not name then
    errors.raise(errors.USAGE, "there is no column `%s`%s", wanted, errors.suggest(wanted, names))
  end
  local rows, place = table.move(item.rows, 1, #item.rows, 1, {}), {}
  for i, row in ipairs(rows) do
    place[row] = i
  end
  table.sort(rows, function(first, second)
    local a, b = first[name], second[name]
    local rank_a, rank_b = TYPE_ORDER[type(a)] or 4, TYPE_ORDER[type(b)] or 4
    if rank_a ~= rank_b or rank_a == 4 or a == b then
      return rank_a < rank_b or rank_a == rank_b and place[first] < place[second]
    end
    return (rank_a == 1 and b or rank_a > 1 and a < b) == ascending
  end)
  return rows
end

---@param item Item
---@param main boolean
---@param limit? integer
---@return Item
local function rows_to_show(item, main, limit)
  local shown, sort = copy(item), main and settings.values.sort or item.sort
  if sort and item.rows.sorted_by ~= sort then
    shown.rows = sorted_rows(item, sort)
  end
  if limit and limit > 0 and #shown.rows > limit and not (item.whole and not settings.values.limit) then
    shown.all_rows, shown.rows = shown.rows, table.move(shown.rows, 1, limit, 1, {})
  end
  shown.estimated = {}
  for _, row in ipairs(shown.rows) do
    for name in pairs(row._estimated or NONE) do
      shown.estimated[name] = true
    end
  end
  return shown
end

---The document as this output should get it.
---@param document Document
---@param output Rule
---@return Document
local function view(document, output)
  local values, shown, names = settings.values, copy(document), {}
  shown.items, shown.main = {}, nil
  local estimates, explained = {}, false
  for i, item in ipairs(document.items) do
    shown.items[i], explained = item, explained or item.estimates
    if item.is == "rows" then
      local main = values.table and item.name == values.table or not values.table and item == document.main
      shown.items[i], names[#names + 1] = rows_to_show(item, main, values.limit or output.limit), item.name
      shown.main = main and shown.items[i] or shown.main
      for name in pairs(shown.items[i].estimated or {}) do
        estimates[name] = true
      end
    end
  end
  if values.table and not shown.main then
    errors.raise(errors.USAGE, "the report has no table `%s`%s", values.table, errors.suggest(values.table, names))
  elseif next(estimates) and not explained then
    local text = "Some values of %s are estimates: percentiles within 1%%, distinct counts within 2%%."
    text = text:format(table.concat(sorted_keys(estimates), ", "))
    table.insert(shown.items, { is = "note", text = text, estimates = true })
  end
  return shown
end

---@param document Document
---@param output Rule
---@param outlet Outlet
---@param terminal table columns, colour and unicode
---@param streamed? boolean the records are already out
---@return string[] notes that the output had no place for
function render.document(document, output, outlet, terminal, streamed)
  local shown, write = view(document, output), outlet:writer()
  settings.allow(output.path, collectgarbage("count") * 1024)
  if streamed and not document.written then
    write(output.stream.tail and output.stream.tail(shown) or "")
  elseif not document.written then
    output.render(shown, write, terminal)
  end
  outlet:write("")
  local notes = {}
  for _, item in ipairs(shown.items) do
    if item.is == "file" then
      render.to_file(settings.values[item.option], function(file)
        file:write(item.text)
      end)
    elseif item.text and (output.tables_only or document.written) then
      notes[#notes + 1] = native.printable(item.text):gsub("\\n", "\n")
    end
  end
  return notes
end

return render
