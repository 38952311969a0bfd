-- Keeps named files open while they are followed, so that one which is removed can be read to its end.
local native = require "native"
local rotation = require "engine.stores.rotation"
local tracked = require "engine.stores.tracked"

---@class Holds
---@field private held table<Entry, { handle: table, path: string, identity: string }>
local Holds = {}
Holds.__index = Holds

local MOST_HELD = 64

---@return Holds
function Holds.new()
  return setmetatable({ held = {} }, Holds)
end

function Holds:__close()
  for _, held in pairs(self.held) do
    held.handle:close()
  end
end

---Lets go of the files that are over, and takes hold of those that may still grow.
---@param entries Entry[]
function Holds:update(entries)
  local count, now = 0, native.now()
  for entry, held in pairs(self.held) do
    if entry.missing or entry.identity ~= held.identity or tracked.is_over(entry, entry, now) then
      held.handle:close()
      self.held[entry] = nil
    else
      count = count + 1
    end
  end
  for _, entry in ipairs(entries) do
    local wanted = entry.named and entry.open and not entry.moved and not entry.missing and entry.plain
    if wanted and not self.held[entry] and count < MOST_HELD then
      local handle, path = native.hold(entry.path)
      self.held[entry], count = handle and { handle = handle, path = path, identity = entry.identity }, count + 1
    end
  end
end

---The entry's file, if it is held and still has what was read of it.
---@param entry Entry
---@return Sighting?
function Holds:find(entry)
  local held = self.held[entry]
  local file = held and native.stat(held.path) --[[@as Sighting?]]
  if not file or entry.missing or file.identity ~= entry.identity then
    return nil
  end
  file.path = held.path
  return select(2, rotation.trace(file, entry.length)) == entry.print and file or nil
end

return Holds
