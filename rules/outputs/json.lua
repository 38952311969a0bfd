local jsonrows = require "jsonrows"

local COUNTS = { "files", "bytes", "lines", "records", "ignored", "failed", "complete" }

---@param document table
---@return string
local function describe_input(document)
  local names = { table.unpack(COUNTS) }
  table.insert(names, document.input.skipped and "skipped")
  return encode.row(
    document.input,
    names,
    jsonrows.pieces(names, '"format":' .. json.encode(document.format) .. ',\n "input":', ""),
    "json"
  )
end

---@param document table
---@return string
local function facts_of(document)
  local facts = {}
  for _, item in ipairs(document.items) do
    facts[#facts + 1] = item.is == "fact" and json.encode(item.name) .. ":" .. json.encode(item.value) or nil
  end
  return ',\n "facts":{' .. table.concat(facts, ",") .. "}"
end

---@param document table
---@return string
local function notes_of(document)
  local notes, estimated = list(), {}
  for _, item in ipairs(document.items) do
    notes[#notes + 1] = (item.is == "note" or item.is == "failure") and item.text or nil
    if item.is == "rows" and next(item.estimated) then
      estimated[item.name] = sorted_keys(item.estimated)
    end
  end
  return ',\n "notes":'
    .. json.encode(notes)
    .. (next(estimated) and ',\n "estimated":' .. json.encode(estimated) or "")
    .. (#document.warnings > 0 and ',\n "warnings":' .. json.encode(document.warnings) or "")
    .. "}\n"
end

return output {
  about = "One JSON object, in seconds, bytes and Unix time",

  render = function(document, write)
    write(
      '{"report":',
      json.encode(document.report),
      ",",
      describe_input(document),
      facts_of(document),
      ',\n "tables":{'
    )
    local separator = ""
    for _, item in ipairs(document.items) do
      if item.is == "rows" then
        local names = jsonrows.names(item)
        local first, later = jsonrows.pieces(names, "\n  ", ""), jsonrows.pieces(names, ",\n  ", "")
        write(separator, json.encode(item.name), ":[")
        for i, row in ipairs(item.rows) do
          write(encode.row(row, names, i == 1 and first or later, "json"))
        end
        write("]")
        separator = ",\n "
      end
    end
    write("}", notes_of(document))
  end,

  stream = {
    style = "json",
    named = true,
    separator = 1,
    head = function(_, document)
      return ('{"report":%s,\n "tables":{%s:['):format(json.encode(document.report), json.encode(document.table))
    end,
    pieces = function(names)
      return jsonrows.pieces(names, ",\n  ", "")
    end,
    tail = function(document)
      return "]},\n " .. describe_input(document) .. facts_of(document) .. notes_of(document)
    end,
  },
}
