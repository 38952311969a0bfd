-- Suggestions for misspelt names.
local native = require "native"

local MOST_LISTED = 40

-- What other tools call things.
local SYNONYMS = {
  float = "number",
  double = "number",
  integer = "int",
  string = "text",
  str = "text",
  bytes = "size",
  seconds = "duration",
  timestamp = "time",
  date = "time",
  group = "by",
  group_by = "by",
  filter = "where",
  description = "about",
  tests = "examples",
  samples = "examples",
}

---Edits that turn one word into the other, where swapping neighbours is one.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  local before, above = {}, {}
  for j = 0, #b do
    above[j] = j
  end
  for i = 1, #a do
    local row = { [0] = i }
    for j = 1, #b do
      row[j] = math.min(above[j] + 1, row[j - 1] + 1, above[j - 1] + (a:byte(i) == b:byte(j) and 0 or 1))
      if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
        row[j] = math.min(row[j], before[j - 2] + 1)
      end
    end
    before, above = above, row
  end
  return above[#b]
end

---@param name any
---@param known string[]
---@return string
return function(name, known)
  local word = tostring(name):lower():sub(1, 100)
  local best, least = nil, math.max(1, #word // 3) + 1
  for _, candidate in ipairs(known) do
    local other = candidate:lower():sub(1, 100)
    local edits = SYNONYMS[word] == other and 1.5 or distance(word, other)
    if #word >= 3 and #other >= 3 and (other:find(word, 1, true) or word:find(other, 1, true) == 1) then
      edits = math.min(edits, 1 + edits / 100)
    end
    if edits < least and edits < #word then
      best, least = candidate, edits
    end
  end
  if best then
    return ("; did you mean `%s`?"):format(native.printable(best))
  elseif #known == 0 then
    return ""
  end
  local listed = native.printable(table.concat(known, ", ", 1, math.min(#known, MOST_LISTED)))
  return ("; there %s: %s%s"):format(#known == 1 and "is" or "are", listed, #known > MOST_LISTED and ", ..." or "")
end
