-- HTCondor's ClassAds, in the long form and in JSON. Names are case-insensitive.
local classad = {}

---@class Ad
---@field values table<string, any> by name in lower case
---@field spellings table<string, string> each name as written
---@field long? boolean the values that are not numbers are still as the long form writes them; see classad.get

local WORDS = { ["true"] = true, ["false"] = false }

---A value of the long form that is not a number. Anything that would need evaluating stays text.
---@param text string
---@return string|boolean|nil
function classad.value(text)
  if text:find('^".*"$') then
    return (text:sub(2, -2):gsub('\\"', '"'))
  end
  local word = text:lower()
  if WORDS[word] ~= nil then
    return WORDS[word]
  end
  return word ~= "undefined" and word ~= "error" and not word:find('^real%("%-?[ni]%a%a"%)$') and text or nil
end

local ATTRIBUTES = key_values { separator = "\n", any_case = true, numbers = true }

---One ad in the long form; nil if the text has no attributes. Of a repeated name, the last counts.
---@param text string
---@return Ad?
function classad.from_long(text)
  local values, spellings =
    ATTRIBUTES:match(text:find("#", 1, true) and text:gsub("%f[^\n%z][ \t]*#[^\n]*", "") or text)
  return values and { values = values, spellings = spellings, long = true }
end

---@param ad Ad
---@param name string in any letter case
---@return any
function classad.get(ad, name)
  local value = ad.values[name:lower()]
  if ad.long and type(value) == "string" then
    return classad.value(value)
  end
  return value
end

---@param ad Ad
---@param name string in any letter case, and quickest in lower case
---@return number?
function classad.number(ad, name)
  local value = ad.values[name] or ad.values[name:lower()]
  return type(value) == "number" and value or nil
end

---@param ad Ad
---@return integer attributes
function classad.count(ad)
  local count = 0
  for _ in pairs(ad.spellings) do
    count = count + 1
  end
  return count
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

---@param head string the start of a file
---@return "long"|"json"|"xml"|"new"
function classad.syntax(head)
  return head:find("^%s*<%?xml") and "xml"
    or head:find("^%s*{%s*%[") and "new"
    or head:find("^%s*[%[{]") and not head:find('^%[[^%s"]+@') and "json" -- not a pasted [user@host dir]$
    or "long"
end

return classad
