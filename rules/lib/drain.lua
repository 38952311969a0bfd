-- Gathers the shapes of lines into groups that differ only in a few words, after the Drain method of He and others.
local drain = {}

---@class Shape
---@field words string[] with "*" for what is known to vary
---@field frame string all that is not a word; only shapes with the same one are compared
---@field count number

---@class Cluster
---@field words string[] those that all its shapes have, with "*" elsewhere
---@field shapes Shape[]
---@field count number

local ANY = "*"
local NONE = {}
-- How many groups a word can lead to, and how many words of a line lead anywhere. They keep the work linear.
local MOST_LEADS, LEADING_WORDS = 6, 24

---@param shape Shape
---@return Cluster
local function new_group(shape)
  return { words = { table.unpack(shape.words) }, shapes = { shape }, count = shape.count }
end

---@param group Cluster
---@param shape Shape
local function join(group, shape)
  for i, word in ipairs(shape.words) do
    group.words[i] = group.words[i] == word and word or ANY
  end
  group.shapes[#group.shapes + 1], group.count = shape, group.count + shape.count
end

---The words that agree, less those that do not. A word where the other has a variable is half a disagreement.
---@param a string[]
---@param b string[]
---@return number
local function likeness(a, b)
  local score = 0
  for i = 1, #a do
    local first, second = a[i], b[i]
    if first ~= second then
      score = score - ((first == ANY or second == ANY) and 0.5 or 1)
    elseif first ~= ANY then
      score = score + 1
    end
  end
  return score
end

---Only the groups that share the most words with the shape are compared with it.
---@param index table<string, Cluster[]>[] by position, the groups that started with each word there
---@param shape Shape
---@return Cluster?
local function likest(index, shape)
  local votes, candidates, most = {}, {}, 0
  for i = 1, #index do
    for _, group in ipairs(index[i][shape.words[i]] or NONE) do
      local count = (votes[group] or 0) + 1
      votes[group], most = count, count > most and count or most
      candidates[#candidates + 1] = count == 1 and group or nil
    end
  end
  local best, highest, compared = nil, -0.25, 0
  for _, group in ipairs(candidates) do
    if votes[group] >= most - 1 and (compared < MOST_LEADS or votes[group] == most and compared < 2 * MOST_LEADS) then
      local score = likeness(group.words, shape.words)
      best, highest, compared = score > highest and group or best, math.max(score, highest), compared + 1
    end
  end
  return best
end

---@param shapes Shape[]
---@return Cluster[]
local function gather(shapes)
  local groups, indexes = {}, {}
  for _, shape in ipairs(shapes) do
    local index = indexes[shape.frame] or {}
    indexes[shape.frame] = index
    for i = #index + 1, math.min(#shape.words, LEADING_WORDS) do
      index[i] = {}
    end
    local group = likest(index, shape)
    if group then
      join(group, shape)
    else
      groups[#groups + 1] = new_group(shape)
      for i = 1, #index do
        local word = shape.words[i]
        local leads = word ~= ANY and (index[i][word] or {}) or nil
        if leads and #leads < MOST_LEADS then
          index[i][word], leads[#leads + 1] = leads, groups[#groups]
        end
      end
    end
  end
  return groups
end

---The group's shapes by their word at a position, unless there are more such words than `most`, or a variable.
---@param group Cluster
---@param position integer
---@param most integer
---@return Cluster[]?
local function divided(group, position, most)
  local parts, by_word = {}, {}
  for _, shape in ipairs(group.shapes) do
    local word = shape.words[position]
    if by_word[word] then
      join(by_word[word], shape)
    elseif word == ANY or #parts == most then
      return nil
    else
      by_word[word] = new_group(shape)
      parts[#parts + 1] = by_word[word]
    end
  end
  return parts
end

---@param group Cluster
---@param most fun(group: Cluster, position: integer): integer
---@param groups Cluster[] gains the group, or its parts
local function refine(group, most, groups)
  for position, word in ipairs(group.words) do
    local parts = word == ANY and divided(group, position, most(group, position))
    if parts then
      for _, part in ipairs(parts) do
        refine(part, most, groups)
      end
      return
    end
  end
  groups[#groups + 1] = group
end

---The groups, commonest first. A word with few alternatives tells kinds of line apart, so it is not a variable.
---@param shapes Shape[] commonest first
---@param most fun(group: Cluster, position: integer): integer how many alternatives are few
---@return Cluster[]
function drain.groups(shapes, most)
  local groups, place = {}, {}
  for _, group in ipairs(gather(shapes)) do
    refine(group, most, groups)
  end
  for i, group in ipairs(groups) do
    place[group] = i
  end
  table.sort(groups, function(a, b)
    return a.count > b.count or a.count == b.count and place[a] < place[b]
  end)
  return groups
end

return drain
