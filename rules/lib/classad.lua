-- HTCondor's ClassAds, in the long form and in JSON. Names are case-insensitive.
local classad = {}

---@class Ad
---@field values table<string, any> by name in lower case
---@field spellings table<string, string> each name as written

local WORDS = { ["true"] = true, ["false"] = false }

---A value of the long form. Anything that would need evaluating stays text.
---@param text string?
---@return any
function classad.value(text)
  if not text then
    return nil
  elseif text:find('^".*"$') then
    return (text:sub(2, -2):gsub('\\"', '"'))
  end
  local number = not text:find("[xX]") and tonumber(text)
  if number then
    return number
  end
  local word = text:lower()
  if WORDS[word] ~= nil then
    return WORDS[word]
  end
  return word ~= "undefined" and word ~= "error" and not word:find('^real%("%-?[ni]%a%a"%)$') and text or nil
end

---The ads of a text in the long form. Each ends at a blank line or a banner.
---@param text string
---@return Ad[]
function classad.read_long(text)
  local ads, values, spellings = {}, nil, nil
  for first, name, rest in text:gmatch("[ \t]*()([^=\n]*)([^\n]*)") do
    local initial = text:byte(first)
    if initial == 42 and name:find("^%*%*%*") or rest == "" and not name:find("%S") then
      values = nil
    elseif rest ~= "" and initial ~= 35 and name ~= "" then
      if not values then
        values, spellings = {}, {}
        ads[#ads + 1] = { values = values, spellings = spellings }
      end
      name = name:match("^.*%S")
      local key = name:lower()
      values[key], spellings[key] = classad.value(rest:match("^=%s*(.*%S)")), name
    end
  end
  return ads
end

---@param object table an ad as JSON gives it
---@return Ad
function classad.from_json(object)
  local ad = { values = {}, spellings = {} }
  for name, value in pairs(object) do
    local key = tostring(name):lower()
    ad.spellings[key] = name
    if value ~= null then
      ad.values[key] = type(value) == "string" and value:match("^/Expr%((.*)%)/$") or value
    end
  end
  return ad
end

---The ads of one JSON list, or of several one after another, as a loop of queries writes them.
---@param text string
---@return Ad[]
function classad.read_json(text)
  local ads = {}
  local lists, problem, position = json.decode("[" .. text:gsub("\n%]%s*%[", "\n],[") .. "]")
  if not lists then
    refuse(("line %d is not valid JSON: %s"):format(select(2, text:sub(1, position - 2):gsub("\n", "")) + 1, problem))
  end
  for _, objects in ipairs(lists) do
    for _, object in ipairs(getmetatable(objects) == "list" and objects or { objects }) do
      ads[#ads + 1] = type(object) == "table" and classad.from_json(object) or refuse("the JSON does not hold ads")
    end
  end
  return ads
end

---@param head string the start of a file
---@return "long"|"json"|"xml"|"new"
function classad.syntax(head)
  return head:find("^%s*<%?xml") and "xml"
    or head:find("^%s*{%s*%[") and "new"
    or head:find("^%s*[%[{]") and "json"
    or "long"
end

---Every ad of a file, in either syntax.
---@param text string
---@return Ad[]
function classad.read(text)
  local syntax = classad.syntax(text)
  if syntax == "xml" or syntax == "new" then
    refuse(
      ("these ads are in the %s syntax; query with -long or -json"):format(syntax == "xml" and "XML" or "-long:new")
    )
  end
  return syntax == "json" and classad.read_json(text) or classad.read_long(text)
end

return classad
