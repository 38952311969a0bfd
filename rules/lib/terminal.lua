-- Text on a terminal: padding, cutting and wrapping by columns, colour, and the glyphs of small charts.
local human = require "human"

---@class Terminal
---@field width? integer absent where lines may be any length
---@field colour? boolean
---@field glyphs table
local Terminal = {}
Terminal.__index = Terminal

local UNICODE = {
  cut = "…",
  bar = { "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" },
  spark = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
  shade = { "░", "▒", "▓", "█" },
  none = "·",
}
local ASCII = {
  cut = "...",
  bar = { "#" },
  spark = { "_", ".", ":", "-", "=", "+", "*", "#" },
  shade = { "-", "+", "*", "#" },
  none = ".",
}
local STYLES = { heading = "1", quiet = "2", chart = "36", failure = "1;31" }

---@param described table what an output is told of the terminal
---@param width? integer in place of the terminal's own
---@return Terminal
function Terminal.new(described, width)
  width = width or described.columns
  return setmetatable({
    width = width and width > 0 and math.max(width, 20) or nil,
    colour = described.colour,
    glyphs = described.unicode and UNICODE or ASCII,
  }, Terminal)
end

---@param style "heading"|"quiet"|"chart"|"failure"
---@param text string
---@return string
function Terminal:styled(style, text)
  return self.colour and text ~= "" and ("\27[%sm%s\27[0m"):format(STYLES[style], text) or text
end

---@param text string
---@param width integer
---@param right? boolean
---@return string
function Terminal.pad(text, width, right)
  local blanks = (" "):rep(width - human.width(text))
  return right and blanks .. text or text .. blanks
end

---As many characters from one end of a text as fit.
---@param codes integer[]
---@param width integer
---@param from_end boolean
---@return string
local function fitting(codes, width, from_end)
  local taken = {}
  for i = 1, #codes do
    local code = codes[from_end and #codes + 1 - i or i]
    width = width - encode.character_width(code)
    if width < 0 then
      break
    end
    table.insert(taken, from_end and 1 or i, utf8.char(code))
  end
  return table.concat(taken)
end

---Shortens a text in the middle, since paths and names tend to differ at their ends.
---@param text string
---@param width integer
---@return string
function Terminal:cut(text, width)
  if human.width(text) <= width then
    return text
  end
  local codes, room = {}, width - human.width(self.glyphs.cut)
  for _, code in utf8.codes(text) do
    codes[#codes + 1] = code
  end
  return fitting(codes, room - room // 2, false) .. self.glyphs.cut .. fitting(codes, room // 2, true)
end

---A cell's text as lines of this width, broken between words. If that takes too many, the last says so.
---@param text string
---@param width integer
---@param most integer
---@return string[]
function Terminal:fold(text, width, most)
  if human.width(text) <= width then
    return { text }
  end
  local lines, ending = {}, " " .. self.glyphs.cut
  for word in text:gmatch("%S+") do
    local longer = lines[1] and lines[#lines] .. " " .. word
    if longer and human.width(longer) <= width then
      lines[#lines] = longer
    elseif #lines < most then
      lines[#lines + 1] = self:cut(word, width)
    else
      local last = lines[most]
      last = human.width(last .. ending) > width and last:match("^(.*) ") or last
      lines[most] = self:cut(last, width - human.width(ending)) .. ending
      break
    end
  end
  return lines
end

---Breaks a line between words, and indents the rest.
---@param line string
---@param indent integer
---@return string
function Terminal:wrap(line, indent)
  if not self.width or human.width(line) + indent <= self.width then
    return line
  end
  local parts, used = {}, indent
  for blanks, word in line:gmatch("(%s*)(%S+)") do
    local width = human.width(word)
    if #parts > 0 and used + #blanks + width > self.width then
      blanks, used = "\n" .. (" "):rep(indent), -1
    end
    parts[#parts + 1], used = blanks .. word, used + #blanks + width
  end
  return table.concat(parts)
end

---@param share number from 0 to 1
---@param width integer
---@return string
function Terminal:bar(share, width)
  local glyphs = self.glyphs.bar
  local parts = math.floor(share * width * #glyphs + 0.5)
  return glyphs[#glyphs]:rep(parts // #glyphs) .. (glyphs[parts % #glyphs] or "")
end

---@param glyphs "spark"|"shade"
---@param share number from 0 to 1
---@return string
function Terminal:level(glyphs, share)
  local levels = self.glyphs[glyphs]
  if glyphs == "spark" then
    return levels[share > 0 and math.max(2, math.ceil(share * #levels)) or 1]
  end
  return levels[math.ceil(share * #levels)] or self.glyphs.none
end

return Terminal
