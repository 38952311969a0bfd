-- Sets of run numbers, held as ascending ranges so that a wide range costs no more than one run.
local runlist = {}

---@alias Runs { [1]: integer, [2]: integer }[] first and last of each range

---@param text string as the aggregate `ranges` gives it
---@return Runs
function runlist.parse(text)
  local runs = {}
  for first, last in text:gmatch("(%-?%d+)%-?(%S*)") do
    runs[#runs + 1] = { tonumber(first), tonumber(last) or tonumber(first) }
  end
  return runs
end

---@param runs Runs
---@param removed Runs
---@return Runs
function runlist.without(runs, removed)
  local left, at = {}, 1
  for _, range in ipairs(runs) do
    local first, last = range[1], range[2]
    while removed[at] and removed[at][1] <= last do
      local gap = removed[at]
      left[#left + 1] = first < gap[1] and { first, gap[1] - 1 } or nil
      first = math.max(first, gap[2] + 1)
      if gap[2] > last then
        break
      end
      at = at + 1
    end
    left[#left + 1] = first <= last and { first, last } or nil
  end
  return left
end

---@param runs Runs
---@param first integer
---@param last integer
---@return boolean
function runlist.covers(runs, first, last)
  local low, high = 1, #runs
  while low < high do
    local middle = (low + high) // 2
    if runs[middle][2] < first then
      low = middle + 1
    else
      high = middle
    end
  end
  return runs[low] ~= nil and runs[low][1] <= first and last <= runs[low][2]
end

---As submission tools take it: `8216 8221-8222`.
---@param runs Runs
---@return string
function runlist.text(runs)
  local parts = {}
  for i, range in ipairs(runs) do
    parts[i] = range[1] == range[2] and range[1] or range[1] .. "-" .. range[2]
  end
  return table.concat(parts, " ")
end

return runlist
