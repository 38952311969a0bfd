-- An interval's matrix. A row is the group of the call that the program made, and a column the group of the code in
-- which the time went. A cell holds calls, productive time and lost time.
local terms = require "dvm.terms"

local matrix = {}

local USER, MESSAGES, IO, CELL_SIZE = 0, 1, 13, 24

---@param groups string[]
---@return integer bytes
function matrix.size(groups)
  return #groups * #groups * CELL_SIZE
end

---The keys under which `times` gives a group's calls, productive time and lost time.
---@param group string
---@return string, string, string
function matrix.group_keys(group)
  return group .. ".calls", group .. ".productive", group .. ".lost"
end

---Which group times the option `groups` asks for.
---@param text string
---@param groups string[]
---@return { by_row: boolean, only: integer? }? only the row or column, from 0
function matrix.view(text, groups)
  local axis, name = text:match("^([ij]):(.+)$")
  for number, group in ipairs(groups) do
    if group == name then
      return { by_row = axis == "j", only = number - 1 }
    end
  end
  return (text == "i" or text == "j") and { by_row = text == "i" } or nil
end

---@param times table<string, number>
---@param key string
---@param amount number
local function add(times, key, amount)
  if amount ~= 0 then
    times[key] = (times[key] or 0) + amount
  end
end

---@param times table<string, number>
---@param owner integer the group that decides whose time it is
---@param productive number
---@param lost number
local function add_work(times, owner, productive, lost)
  add(times, owner == USER and "user_cpu" or owner == IO and "io" or "sys_cpu", productive)
  add(times, owner == USER and "insuf_user" or "insuf_sys", lost)
end

---@param times table<string, number>
---@param buffer DvmBuffer
---@param row integer
---@param cells number[]
local function add_row(times, buffer, row, cells)
  local view = buffer.view
  for column = 0, #buffer.groups - 1 do
    local calls, productive, lost = cells[3 * column + 1], cells[3 * column + 2], cells[3 * column + 3]
    if column == MESSAGES then
      -- Here the middle figure is the part of the lost time that went in waiting for a late sender.
      add(times, "real_sync", productive)
      add(times, "comm", lost)
    elseif productive ~= 0 or lost ~= 0 then
      add_work(times, buffer.layout == "v5" and row or column, productive, lost)
    end
    if view and (not view.only or view.only == (view.by_row and column or row)) then
      local calls_key, productive_key, lost_key = matrix.group_keys(buffer.groups[1 + (view.by_row and row or column)])
      add(times, calls_key, calls)
      add(times, productive_key, productive)
      add(times, lost_key, lost)
    end
  end
end

---@param times table<string, number>
---@param rows table<integer, number[]> those that are not all zeros
local function add_operations(times, rows)
  for _, operation in ipairs(terms.OPERATIONS) do
    add(times, operation.key .. ".calls", rows[USER] and rows[USER][3 * operation.calls + 1] or 0)
    for key, place in pairs { real_sync = 2, comm = 3 } do
      for _, row in ipairs(operation[key]) do
        add(times, operation.key .. "." .. key, rows[row] and rows[row][3 * MESSAGES + place] or 0)
      end
    end
  end
end

---The figures that a matrix gives, by keys such as `comm` and `shadow.comm`. Those that are 0 are left out.
---@param buffer DvmBuffer
---@param bytes string
---@return table<string, number>
function matrix.times(buffer, bytes)
  local count, times, rows = #buffer.groups, {}, {}
  local layout, zeros = buffer.order .. ("ddd"):rep(count), ("\0"):rep(count * CELL_SIZE)
  for row = 0, count - 1 do
    local cells = bytes:sub(row * #zeros + 1, (row + 1) * #zeros)
    if cells ~= zeros then
      rows[row] = { layout:unpack(cells) }
      add_row(times, buffer, row, rows[row])
    end
  end
  add_operations(times, rows)
  for _, key in ipairs { "user_cpu", "io", "sys_cpu", "insuf_user", "insuf_sys", "comm" } do
    add(times, "exec", times[key] or 0)
  end
  return times
end

return matrix
