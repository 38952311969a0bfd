-- Builds the nodes that program.c runs. Equal nodes are made once, so shared work is done once per record.
local errors = require "script.errors"
local native = require "native"
local types = require "script.types"

---@class Term a node, and what is known of its value
---@field id integer
---@field class "text"|"number"|"bool"|"any"
---@field unit? string
---@field type? string the field type that it was converted to
---@field constant? table holds the value, if it is one
---@field number_form? fun(): Term what stands for it where a number is wanted

---@class Graph
---@field nodes table[]
---@field time_layout? string of the first time that is read from text
---@field private always_null table<integer, boolean>
---@field private constants table<any, integer>
---@field private by_key table<string, integer>
local Graph = {}
Graph.__index = Graph

---The `number` of a comparison's node: a bit each for less, equal and greater.
Graph.OUTCOMES = { ["<"] = 1, ["=="] = 2, ["<="] = 3, [">"] = 4, ["~="] = 5, [">="] = 6 }

---@return Graph
function Graph.new()
  return setmetatable({ nodes = {}, by_key = {}, always_null = {}, constants = {} }, Graph)
end

local NULL_FROM_NULL = {
  arithmetic = true,
  compare = true,
  concatenate = true,
  contains = true,
  convert = true,
  number = true,
  round = true,
  substring = true,
}

-- How a node's number and inputs are packed into its key, by the count of inputs.
local pack, ID_LAYOUTS = string.pack, {}
setmetatable(ID_LAYOUTS, {
  __index = function(layouts, count)
    layouts[count] = ("i4"):rep(count + 1)
    return layouts[count]
  end,
})

---Drops what an absent field makes pointless, so that a rule can allow for many that its input lacks at no cost.
---@param op string
---@param ids integer[] the inputs, which may get fewer
---@return integer? id of a node that always has the same value
function Graph:simplify(op, ids)
  for i = #ids, 1, -1 do
    local null = self.always_null[ids[i]]
    if null and (NULL_FROM_NULL[op] or op == "field") then
      return self:constant(nil).id
    elseif null and op == "coalesce" then
      table.remove(ids, i)
    elseif null and op == "choose" and i % 2 == 1 then
      table.remove(ids, i)
      table.remove(ids, i)
    end
  end
  local is_choice = op == "coalesce" or op == "choose"
  if is_choice and (#ids == 0 or #ids == 2 and op == "choose" and self.always_null[ids[2]]) then
    return self:constant(nil).id
  end
  return is_choice and #ids == 1 and ids[1] or nil
end

---@param op string
---@param inputs (Term|false)[] false is the format's state
---@param class string
---@param node? table its other members
---@param identity? string what tells it from others with the same operation, inputs and number
---@return Term
function Graph:add(op, inputs, class, node, identity)
  local ids, with_null = {}, false
  for i = 1, #inputs do
    ids[i] = inputs[i] and inputs[i].id or 0
    with_null = with_null or self.always_null[ids[i]]
  end
  local same = (with_null or op == "choose") and self:simplify(op, ids)
  if same then
    return { id = same, class = class }
  end
  local key = op .. pack(ID_LAYOUTS[#ids], node and node.number or -1, table.unpack(ids)) .. (identity or "")
  local id = self.by_key[key]
  if not id then
    id, node = #self.nodes + 1, node or {}
    node.op, node.inputs, self.nodes[id], self.by_key[key] = op, ids, node, id
    self.always_null[id] = op == "constant" and node.constant == nil or op == "split" and self.always_null[ids[1]]
  end
  return { id = id, class = class }
end

local CLASSES = { string = "text", number = "number", boolean = "bool" }

---@param value any
---@return Term
function Graph:constant(value)
  local key = value == nil and native.null or value
  self.constants[key] = self.constants[key]
    or self:add("constant", {}, "any", { constant = value, settled = true }, native.serialize(value)).id
  return { id = self.constants[key], class = CLASSES[type(value)] or "any", constant = { value } }
end

---@param term Term
---@return Term
function Graph.number_form(term)
  return term.class ~= "number" and term.number_form and term.number_form() or term
end

---@param term Term
---@param field_type FieldType
---@param name string what to call the value if it will not convert
---@return Term
function Graph:convert(term, field_type, name)
  if field_type.class == "number" and field_type.name ~= "time" then
    term = Graph.number_form(term)
  end
  local needless = not field_type.nulls
    and (term.type == field_type.name or term.class == "text" and field_type.name == "text")
  if needless or not field_type.native or term.constant and term.constant[1] == nil then
    local unit = field_type.unit or term.unit
    return { id = term.id, class = term.class, unit = unit, type = term.type or field_type.name }
  end
  local node = { type = field_type.native, nulls = field_type.nulls, constant = field_type.default }
  node.number = field_type.passes_numbers and 1 or nil
  node.label = ("`%s` is not %s, so it is null"):format(name, field_type.expected)
  local converted = self:add("convert", { term }, field_type.class, node, tostring(field_type))
  converted.unit, converted.type = field_type.unit, field_type.name
  self.time_layout = self.time_layout or term.class ~= "number" and field_type.layout or nil
  return converted
end

---@param term Term
---@param name string
---@return Term
function Graph:number(term, name)
  if term.class == "number" then
    return term
  end
  local number = self:add(
    "number",
    { Graph.number_form(term) },
    "number",
    { label = ("`%s` is not a number, so it is null"):format(name) }
  )
  number.unit = term.unit
  return number
end

---@param term Term
---@return Term
function Graph:text(term)
  return self:convert(term, types.parse("text"), "")
end

---Applies a pattern to a text. The term says whether it matched.
---@param op "split"|"find"|"entries"|"names"
---@param pattern Pattern
---@param text Term
---@param last? boolean
---@return Term
function Graph:split(op, pattern, text, last)
  local node = { pattern = pattern, wanted = {}, number = last and 1 or 0, label = pattern.place or "the pattern" }
  return self:add(op, { text }, (op == "entries" or op == "names") and "any" or "bool", node, tostring(pattern))
end

---A field of a split: by its slot, or for an open pattern by its name.
---@param split Term
---@param slot integer|string
---@param certain? boolean the split is known to have matched whenever the field is read
---@return Term
function Graph:field(split, slot, certain)
  local node = self.nodes[split.id]
  local index = slot
  if node.pattern.style then
    index = 1
    while node.wanted[index] and node.wanted[index] ~= slot do
      index = index + 1
    end
    node.wanted[index] = slot
  end
  return self:add(
    "field",
    { split },
    node.pattern.form == "json" and "any" or "text",
    { number = index - 1, settled = certain }
  )
end

---Whether any text so far had a field of an open pattern; true for every other term.
---@param term Term
---@return boolean
function Graph:seen(term)
  local node = self.nodes[term.id]
  local split = node.op == "field" and self.nodes[node.inputs[1]]
  return not split or split.splitter:seen(node.number + 1)
end

---@param op "call"|"act"|"recall"
---@param compute function
---@param arguments (Term|false)[]
---@return Term
function Graph:call(op, compute, arguments)
  return self:add(op, arguments, "any", { held = compute, pure = op == "recall" }, tostring(compute))
end

---The names of a function's parameters, and where it is written.
---@param compute function
---@return string[] names
---@return string place
function Graph.parameters(compute)
  local info, names = debug.getinfo(compute, "uS"), {}
  if info.what == "C" then
    errors.mistake(nil, "a field needs a function whose parameters name the fields that it reads")
  end
  for i = 1, info.nparams do
    names[i] = debug.getlocal(compute, i)
  end
  return names, info.source:sub(2) .. ":" .. info.linedefined
end

---Makes the splitters, now that it is known which fields each must give.
---@return table[] nodes
function Graph:finish()
  for _, node in ipairs(self.nodes) do
    node.splitter = node.pattern and node.pattern:splitter(node.wanted)
  end
  return self.nodes
end

return Graph
