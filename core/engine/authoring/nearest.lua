-- Why no pattern took a line: which came nearest, and where it stopped.
local errors = require "script.errors"
local native = require "native"

local nearest = {}

---@class Miss
---@field score integer how much of the pattern's literal text was found
---@field at integer the byte of the line where matching stopped
---@field expected string
---@field line? Line

local REST = { kind = "until", literal = "" }
local BEFORE_CARET, AFTER_CARET, LONGEST_REGEX = 90, 50, 2000

---Where the text goes on after these steps; nil if they do not match.
---@param steps Step[]
---@param text string
---@return integer?
local function reach(steps, text)
  local keys = {}
  steps[#steps + 1], keys[#steps + 1] = REST, "rest"
  local splitter <close> = native.template(steps)
  local fields = splitter:split(text, keys)
  return fields and #text - #fields.rest + 1
end

---@param step Step
---@param kept integer bytes of its literal that were found
---@return string
local function expectation(step, kept)
  local field = "{" .. (step.name or "") .. "}"
  local missing = ('"%s"'):format(native.printable(step.literal:sub(kept + 1)))
  if step.kind == "end" then
    return "expected the end of the line"
  elseif kept > 0 or step.kind == "nothing" then
    return "expected " .. missing
  end
  return step.literal == "" and "expected " .. field or ("expected %s and then %s"):format(field, missing)
end

---@param pattern Pattern
---@param text string
---@return Miss?
local function template_miss(pattern, text)
  local steps, score, at = pattern.steps or {}, 0, 1
  for i, step in ipairs(steps) do
    local after = reach({ table.unpack(steps, 1, i) }, text)
    if not after then
      if step.kind == "nothing" and text:find(step.literal, 2, true) then
        local advice = "a template matches from the start of the line; begin it with {} to skip to here"
        return { score = #step.literal, at = text:find(step.literal, 2, true), expected = advice }
      end
      for kept = #step.literal - 1, 1, -1 do
        local prefix = { table.unpack(steps, 1, i - 1) }
        prefix[i] = setmetatable({ literal = step.literal:sub(1, kept) }, { __index = step })
        after = reach(prefix, text)
        if after then
          -- The caret goes at the start of the word that differs.
          local back = step.literal:find("^%w", kept + 1) and #step.literal:sub(1, kept):match("%w*$") or 0
          return { score = score + kept, at = after - back, expected = expectation(step, kept - back) }
        end
      end
      return { score = score, at = at, expected = expectation(step, 0) }
    end
    score, at = score + #step.literal, after
  end
  return nil
end

---The longest start of the regex that is a regex itself and matches.
---@param pattern Pattern
---@param text string
---@return Miss
local function regex_miss(pattern, text)
  local source = pattern.source --[[@as string]]
  for length = math.min(#source - 1, LONGEST_REGEX), 1, -1 do
    local start = source:sub(1, length)
    local splitter <close>, groups = native.regex("(?:" .. start .. ")(?<_after>.*)")
    local whole_item = splitter and not source:find("^[*+?{]", length + 1)
    local fields = whole_item and splitter:split(text, { [groups._after + 1] = "rest" })
    if fields then
      local score = #table.concat(require("script.literals").of_regex(start))
      return { score = score, at = #text - #fields.rest + 1, expected = "expected " .. source:sub(length + 1) }
    end
  end
  return { score = 0, at = 1, expected = "expected " .. source }
end

---@param line Line
---@param text string
---@return Miss
local function miss_of(line, text)
  local pattern = line.pattern
  local fields, problem, at = pattern:split(text)
  if fields then
    return { score = #text, at = 1, expected = "the pattern matches, but its `when` or its function refuses the line" }
  end
  return pattern.form == "template" and template_miss(pattern, text)
    or pattern.form == "regex" and regex_miss(pattern, text)
    or { score = 0, at = at or 1, expected = problem or "it does not match" }
end

---@param lines Line[]
---@param text string
---@return Miss?
function nearest.find(lines, text)
  local best
  text = text:match("^.*%S") or ""
  for _, line in ipairs(lines) do
    local miss = (line.kind or line.action or line.into) and miss_of(line, text)
    if miss and (not best or miss.score > best.score or miss.score == best.score and miss.at > best.at) then
      best, miss.line = miss, line
    end
  end
  return best
end

---The line, a caret with what was expected there, and the pattern.
---@param miss Miss
---@param text string
---@return string
function nearest.show(miss, text)
  local first, last = math.max(1, miss.at - BEFORE_CARET), miss.at + AFTER_CARET
  local cut = first > 1 and "..." or ""
  local excerpt = cut .. text:sub(first, last) .. (last < #text and "..." or "")
  local pattern = miss.line.pattern
  return ("%s %s\n  nearest pattern%s: %s"):format(
    errors.caret(excerpt, #cut + miss.at - first + 1):sub(2),
    miss.expected,
    miss.line.place and ", " .. miss.line.place or "",
    native.printable(pattern.source or pattern.form)
  )
end

return nearest
