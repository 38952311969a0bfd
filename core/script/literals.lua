-- The literal text that a regex cannot match without. Finding too little only costs speed, so this gives up readily.
local literals = {}

---@param source string
---@param at integer just inside the opening bracket
---@return integer after
local function skip_class(source, at)
  at = source:match("^^?%]?()", at)
  while at <= #source and source:sub(at, at) ~= "]" do
    at = source:match("^[^%]\\[]+()", at) or source:match("^\\.()", at) or source:match("^%[:%^?%a+:%]()", at) or at + 1
  end
  return at + 1
end

---@param source string
---@param at integer just inside the opening parenthesis
---@return integer after
local function skip_group(source, at)
  local depth = 1
  while depth > 0 and at <= #source do
    at = source:match("^[^()[\\]*()", at)
    local character = source:sub(at, at)
    depth = depth + (character == "(" and 1 or character == ")" and -1 or 0)
    at = character == "[" and skip_class(source, at + 1) or at + (character == "\\" and 2 or 1)
  end
  return at
end

---One item of a regex: its text if it is a single literal byte, and where the next item starts.
---@param source string
---@param at integer
---@return string? byte
---@return integer? after nil for syntax that is not understood here
local function read_item(source, at)
  local character = source:sub(at, at)
  if character == "\\" then
    local escaped = source:match("^\\([^%w])", at)
    return escaped, (escaped or source:find("^\\[dDsSwWbBhHvVRNAzZKtrn]", at)) and at + 2 or nil
  elseif character == "[" then
    return nil, skip_class(source, at + 1)
  elseif character == "(" then
    return nil, skip_group(source, at + 1)
  end
  return character:match("[^.^$\n]"), not character:find("[|{]") and at + 1 or nil
end

---@param source string
---@return string[] runs each of which is in every match
function literals.of_regex(source)
  -- Flags for case or layout change what the text after them stands for. Case in a group of its own stays there.
  local has_flags = source:find("%(%?[%a^-]*i[%a^-]*%)") or source:find("%(%?[%a^-]*x[%a^-]*[):]")
  if has_flags or source:find("%(%*[%a:]") or source:find("\\[Qc]") or source:find("%(%?#") then
    return {}
  end
  local runs, run = {}, ""
  ---@type integer?
  local at = 1
  while at <= #source do
    -- Plain text goes at once, but for its last byte, which may be repeated.
    local plain = source:match("^([%w _:,/=<>-]+)[%w _:,/=<>-]", at) or ""
    local byte, after = read_item(source, at + #plain)
    if not after then
      return {}
    end
    local repeated = source:match("^[*+?][+?]?", after) or source:match("^{%d*,?%d*}[+?]?", after)
    run = run .. plain .. (byte and (not repeated or repeated:find("^+")) and byte or "")
    if repeated or not byte then
      runs[#runs + 1], run = run, ""
    end
    at = after + #(repeated or "")
  end
  runs[#runs + 1] = run
  return runs
end

---Whether a regex is a literal and then only optional groups, so that any line with that literal matches.
---@param source string
---@return boolean
function literals.suffice(source)
  local at = source:match("^%w[%w _:,/=<>-]*[%w_:,/=<>-]()")
  while at and at <= #source do
    at = source:sub(at, at) == "(" and source:match("^%?%+?()", skip_group(source, at + 1))
  end
  return at and true or false
end

return literals
