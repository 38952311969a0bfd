-- Recorded runs of a model, as ngraph-bridge's model tests keep them:
-- {"CONFIGURATION": {"logparse": {"0": {FIELD: VALUE...}...}, "time": SECONDS}}
local baseline = {}

---The fields that a recorded graph has.
baseline.FIELDS = { "num_nodes_in_graph", "num_nodes_marked_for_clustering", "num_ng_clusters" }

---@class Entry a recorded graph
---@field label string
---@field names string[] the fields that it lists, in order
---@field fields table<string, any>

---@class Group the entries that ask for the same values
---@field graphs integer[] those that fit
---@field free integer no graph before this place in that list is free

local FLAGS = { Yes = true, No = false }

---Text that is equal for equal values. The original parser wrote numbers as text, and flags as Yes and No.
---@param value any
---@return string
local function canonical(value)
  if value == nil or value == null then
    return "null"
  elseif type(value) == "table" then
    local parts = {}
    for i, item in ipairs(value) do
      parts[i] = canonical(item)
    end
    for _, key in ipairs(sorted_keys(value)) do
      parts[#parts + 1] = ("%q:%s"):format(key, canonical(value[key]))
    end
    return "{" .. table.concat(parts, ",") .. "}"
  elseif FLAGS[value] ~= nil then
    return tostring(FLAGS[value])
  end
  local number = tonumber(type(value) == "string" and value:match("^(.-)%%?$") or value)
  return number and tostring(math.tointeger(number) or number) or ("%q"):format(value)
end

---@param graph table
---@param name string
---@return any
local function field_of(graph, name)
  return graph[name == "percentage_nodes_clustered" and "percent_marked" or name]
end

---@param value any
---@return boolean
local function is_object(value)
  return type(value) == "table" and value ~= null and getmetatable(value) ~= getmetatable(list())
end

---@param file { path: string, text: string }
---@return table<string, table> configurations
function baseline.read(file)
  local configurations, problem, position = json.decode(file.text)
  if problem then
    local _, newlines = file.text:sub(1, position - 1):gsub("\n", "")
    refuse(("%s:%d: the baseline is not JSON: %s"):format(file.path, newlines + 1, problem))
  elseif not is_object(configurations) then
    refuse(file.path .. ": a baseline is an object with a key for each configuration")
  end
  return configurations
end

---@param configuration any
---@param where string names it in messages
---@return Entry[]
function baseline.entries(configuration, where)
  if not is_object(configuration) or not is_object(configuration.logparse) then
    refuse(where .. " has no `logparse` object")
  end
  local entries = {}
  for label, fields in pairs(configuration.logparse) do
    if not is_object(fields) then
      refuse(("%s: the graph `%s` is not an object"):format(where, label))
    end
    entries[#entries + 1] = { label = label, fields = fields, names = sorted_keys(fields) }
  end
  table.sort(entries, function(a, b)
    return #a.label < #b.label or #a.label == #b.label and a.label < b.label
  end)
  return entries
end

---@param names string[]
---@param value_of fun(source: table, name: string): any
---@param source table
---@return string
local function key_of(names, value_of, source)
  local values = {}
  for i, name in ipairs(names) do
    values[i] = canonical(value_of(source, name))
  end
  return table.concat(values, ",")
end

---Looks the entries up by value, since trying each on every graph would take quadratic time.
---@param entries Entry[]
---@param graphs table[]
---@return Group[] by entry
local function groups_of(entries, graphs)
  local indexes, groups = {}, {}
  for i, entry in ipairs(entries) do
    local shape = canonical(entry.names)
    local index = indexes[shape] or {}
    for number, graph in ipairs(indexes[shape] and {} or graphs) do
      local key = key_of(entry.names, field_of, graph)
      index[key] = index[key] or { graphs = {}, free = 1 }
      table.insert(index[key].graphs, number)
    end
    indexes[shape], groups[i] = index, index[key_of(entry.names, rawget, entry.fields)] or { graphs = {}, free = 1 }
  end
  return groups
end

---Finds the group one more graph, if need be by moving other groups to other graphs: an augmenting path.
---@param group Group
---@param owners table<integer, Group> by graph
---@param tried table<Group, boolean>
---@return boolean
local function claim(group, owners, tried)
  if tried[group] then
    return false
  end
  tried[group] = true
  while owners[group.graphs[group.free]] do
    group.free = group.free + 1
  end
  for at = group.graphs[group.free] and group.free or 1, #group.graphs do
    local graph = group.graphs[at]
    if not owners[graph] or claim(owners[graph], owners, tried) then
      owners[graph] = group
      return true
    end
  end
  return false
end

---Gives as many entries as possible a graph of their own.
---@param entries Entry[]
---@param graphs table[]
---@return Entry[] missing the entries left over
---@return table[] extra the graphs left over
function baseline.match(entries, graphs)
  local owners, tried, missing, extra = {}, {}, {}, {}
  for i, group in ipairs(groups_of(entries, graphs)) do
    -- A search that fails changes nothing, so what it tried need not be tried again.
    if claim(group, owners, tried) then
      tried = {}
    else
      missing[#missing + 1] = entries[i]
    end
  end
  for number, graph in ipairs(graphs) do
    extra[#extra + 1] = not owners[number] and graph or nil
  end
  return missing, extra
end

---The graph that differs from the entry in the fewest fields, and then by the least.
---@param entry Entry
---@param graphs table[]
---@return table? graph
---@return table[] differences each with `field`, `expected` and `found`
function baseline.nearest(entry, graphs)
  local nearest, least, its_differences = nil, math.huge, {}
  for _, graph in ipairs(graphs) do
    local distance, differences = 0, {}
    for _, name in ipairs(entry.names) do
      local expected, found = entry.fields[name], field_of(graph, name)
      if canonical(expected) ~= canonical(found) then
        local numbers = type(expected) == "number" and type(found) == "number"
        local gap = numbers and math.abs(expected - found) / (math.abs(expected) + math.abs(found)) or 1
        distance = distance + #entry.names + gap
        differences[#differences + 1] = { field = name, expected = expected, found = found }
      end
    end
    if distance < least then
      nearest, least, its_differences = graph, distance, differences
    end
  end
  return nearest, its_differences
end

---`{"0": ..., "1": ...}`, a graph to a line.
---@param graphs table[]
---@param describe fun(graph: table): table
---@param indent string
---@return string
function baseline.numbered(graphs, describe, indent)
  local lines = {}
  for i, graph in ipairs(graphs) do
    lines[i] = ('\n%s  "%d": %s'):format(indent, i - 1, json.encode(describe(graph)))
  end
  return "{" .. table.concat(lines, ",") .. (graphs[1] and "\n" .. indent or "") .. "}"
end

---@param graph table
---@return table
function baseline.recorded(graph)
  local fields = {}
  for _, name in ipairs(baseline.FIELDS) do
    fields[name] = graph[name]
  end
  return fields
end

---The text of a baseline with these configurations, and this run in place of one of them.
---@param configurations table<string, any>
---@param name string
---@param graphs table[]
---@param seconds? number
---@return string
function baseline.text(configurations, name, graphs, seconds)
  local time = seconds and ',\n    "time": ' .. json.encode(seconds) or ""
  local run = ('{\n    "logparse": %s%s\n  }'):format(baseline.numbered(graphs, baseline.recorded, "    "), time)
  local parts = { ("  %s: %s"):format(json.encode(name), run) }
  for _, other in ipairs(sorted_keys(configurations)) do
    parts[#parts + 1] = other ~= name and ("  %s: %s"):format(json.encode(other), json.encode(configurations[other]))
      or nil
  end
  table.sort(parts)
  return "{\n" .. table.concat(parts, ",\n") .. "\n}\n"
end

return baseline
