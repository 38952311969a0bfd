-- A line as words and the gaps between them. A stamp, a quantity with its unit or a quoted text is one word.
local tokens = {}

---@class Tokens: Shape
---@field line string
---@field texts string[] the words as written
---@field gaps string[] the text before each word, and after the last
---@field started? boolean it has the start that most lines share
---@field label? string words and a colon that open the line
---@field stamp? integer the position of the first word that is a time
---@field tail? boolean the last word is free text

local ANY = "*"
local WORD, GAP = '^[^%s=,;|"()%[%]{}<>]+', "^[%s=,;|()%[%]{}<>:]*"
local ABSENT = "^<none>"
local LONGEST_WORD, LONGEST_SPELLING, LONGEST_LINE, MOST_WORDS, MOST_BYTES = 40, 64, 2000, 60, 1 << 20

local TIME, SIZE, DURATION = template "{:time}{rest}", template "{:size}{rest}", template "{:duration}{rest}"
local OTHER_STAMP = "^%d+[/.-]%w+[/.-]?%d*[ T:]%d+:%d%d[:%d.]*"

-- What follows one of these and a colon is free text.
local FREE_TEXT = {}
for word in ("statement query detail hint context message msg reason command cmd sql"):gmatch("%S+") do
  FREE_TEXT[word], FREE_TEXT[word:upper()] = true, true
end
FREE_TEXT.error, FREE_TEXT.warning, FREE_TEXT.fatal = true, true, true

---The longest start of the text that the pattern's type spells, if it ends where a word does.
---@param pattern RulePattern
---@param text string
---@return string
local function spelling(pattern, text)
  text = text:sub(1, LONGEST_SPELLING):match("^.*%S")
  local rest = pattern:match(text).rest
  return not rest:find("^[%w_/-]") and not rest:find("^[.:]%d") and text:sub(1, #text - #rest) or ""
end

---@param text string
---@return string?
local function stamp_at(text)
  local usual = (text:find("^%d+[-/ ]") or text:find("^%u%l%l[ ,]")) and spelling(TIME, text)
  return usual and usual:find("%d:%d") and usual or text:match(OTHER_STAMP)
end

---A number with thousands marked, or with a unit after a blank.
---@param text string
---@return string?
local function quantity_at(text)
  if not text:find("^[%d.]+%a* %w") then
    return text:match("^%d%d?%d?,%d%d%d%f[^%d][,%d]*%f[^%w]")
  end
  local size, duration = spelling(SIZE, text), spelling(DURATION, text)
  local quantity = size:find(" .*[Bbs]$") and size or duration:find(" ") and duration
  return quantity and not text:find("^=", #quantity + 1) and quantity or nil
end

---@param text string from the word's start
---@return string word
---@return boolean? stamp
local function word_at(text)
  local stamp = stamp_at(text)
  if stamp then
    return stamp, true
  end
  local word = text:find("^%d") and (quantity_at(text) or text:match("^([%d.]+)%%") or text:match("^[%d_+]+%(%d+%)"))
    or text:match("^(%a[%a_-]+):%d")
    or text:match(ABSENT)
    or text:match(WORD)
  return word:match("^(.*[^:.'])[:.']*$") or word
end

---@param self Tokens
---@param gap string
---@param text string
---@param variable any
local function add(self, gap, text, variable)
  local at = #self.words + 1
  variable = variable
    or gap:find("%f[=]=$")
    or #text > LONGEST_WORD
    or text:find("[%d/@*<]") and not text:find("^%a+/[%a_]+$")
  self.gaps[at], self.texts[at] = gap:gsub("%s+", " "):gsub("%[ $", "["), text
  self.words[at] = variable and ANY or text
end

---@param self Tokens
---@param gap string
---@param rest string
---@param loose table<string, boolean>
---@return boolean
local function starts_free_text(self, gap, rest, loose)
  local labelled = self.label
    and #self.line - #rest == #self.label
    and (loose[self.label:match("^.*:")] or not rest:find("[%d=]"))
  return #self.words == MOST_WORDS or gap:find("^:%s+$") ~= nil and (FREE_TEXT[self.words[#self.words]] or labelled)
end

---@param line string
---@param loose table<string, boolean> labels, with their colon, that any text may follow
---@return Tokens
local function of_line(line, loose)
  line = line:sub(1, LONGEST_LINE):match("^.*%S") or ""
  local self = { line = line, words = {}, texts = {}, gaps = {}, count = 1, label = line:match("^[%a%s_-]+:%s+") }
  local gap, at = "", 1
  while true do
    local more = line:match(GAP, at)
    more = more ~= "" and line:find(ABSENT, at + #more - 1) and more:sub(1, -2) or more
    gap, at = gap .. more, at + #more
    local rest = line:sub(at)
    local quote, quoted = rest:match("^([\"'])(.-)%1%f[^%w\"']")
    if rest == "" then
      break
    elseif starts_free_text(self, gap, rest, loose) then
      add(self, gap, rest, true)
      gap, at, self.tail = "", #line + 1, true
    elseif quote then
      add(self, gap .. quote, quoted, true)
      gap, at = quote, at + #quoted + 2
    elseif rest:find('^"') or gap == "" and at > 1 or rest:find("^[.']+%f[%s%z]") then
      gap, at = gap .. rest:sub(1, 1), at + 1
    else
      local word, stamp = word_at(rest)
      add(self, gap, word, stamp)
      gap, at, self.stamp = "", at + #word, self.stamp or stamp and #self.words
    end
  end
  self.gaps[#self.words + 1] = gap:gsub("%s+", " ")
  return self
end

---@param kept table[] with `text`, `file` and `line`; those past the first mebibyte are dropped
---@param loose? table<string, boolean>
---@return Tokens[] in the order of the input
function tokens.of_rows(kept, loose)
  local lines, bytes = {}, 0
  for i, row in ipairs(kept) do
    kept[i], bytes = bytes < MOST_BYTES and row or nil, bytes + #row.text
  end
  table.sort(kept, function(a, b)
    return a.file < b.file or a.file == b.file and a.line < b.line
  end)
  for i, row in ipairs(kept) do
    lines[i] = of_line(row.text, loose or {})
  end
  return lines
end

return tokens
