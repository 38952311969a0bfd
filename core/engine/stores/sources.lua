-- Some of the logs that went into a store, by which one that is added to it again is noticed.
local errors = require "script.errors"
local native = require "native"
local settings = require "script.settings"

local sources = {}

---@class Source a file as it was when it was saved
---@field key string a digest of its inode, and of the options that pick lines from it
---@field path string
---@field size integer
---@field modified integer
---@field length integer of the content that the print is of
---@field print string

local MOST_PER_RUN, PRINTED_LENGTH, TELLING_LENGTH = 64, 65536, 1024

---@param status { identity: string }
---@return string
local function key_of(status)
  local values = settings.values
  local part = { since = values.since, before = values["until"], pattern = values.pattern, regex = values.regex }
  return native.digest(status.identity .. native.serialize(part))
end

---@param path string
---@return table?
local function stat_file(path)
  local status = path ~= "-" and native.stat(path)
  return status and status.kind == "file" and status.size > 0 and status or nil
end

---Adds files from all over a run's list. A run that is repeated repeats those too.
---@param paths string[]
---@param into Source[]
function sources.add_sample(paths, into)
  local count = math.min(#paths, MOST_PER_RUN)
  for i = 0, count - 1 do
    local path = paths[1 + i * #paths // count]
    local status = stat_file(path)
    if status then
      local source = { key = key_of(status), path = path, size = status.size, modified = status.modified }
      source.length, source.print = native.trace(path, PRINTED_LENGTH)
      into[#into + 1] = source.length and source
    end
  end
end

---@param a Source
---@param b { size: integer, modified: integer }
---@return boolean
local function is_untouched(a, b)
  return a.size == b.size and a.modified == b.modified
end

---@class Owned
---@field source Source
---@field store string

---@param known table<string, Owned[]> by key
---@param source Source
---@param store string
---@return string? remark
local function compare_with_known(known, source, store)
  for _, other in ipairs(known[source.key] or {}) do
    -- Nodes that are set up alike may well have written the same few lines into the same inode.
    if other.store ~= store and other.source.print == source.print and source.length >= TELLING_LENGTH then
      local both = ("%s and %s both hold %s"):format(other.store, store, native.printable(source.path))
      if is_untouched(source, other.source) then
        errors.raise(errors.INPUT, "%s, which would be counted twice", both)
      end
      return both .. ", which had the same start each time; if it only grew, its first lines are counted twice"
    end
  end
  return nil
end

---@param known table<string, Owned[]>
---@param path string
local function refuse_if_known(known, path)
  local status = stat_file(path)
  for _, other in ipairs(status and known[key_of(status)] or {}) do
    local source = other.source
    local continues = is_untouched(source, assert(status)) or assert(status).size > source.size
    if continues and select(2, native.trace(path, source.length)) == source.print then
      local layout = "%s already holds %s, which would be counted twice; to read only what is new, use --state"
      errors.raise(errors.INPUT, layout, other.store, native.printable(path))
    end
  end
end

---Refuses a log that is in two of the stores, or in one and among the paths.
---@param stores StoreFile[]
---@param paths string[]
---@return Source[] all those of the stores
---@return string? remark on a log that may be in two
function sources.gather(stores, paths)
  local all, known, remark = {}, {}, nil
  for _, store in ipairs(stores) do
    local name = native.printable(store.path)
    for _, source in ipairs(store.description.sources or {}) do
      remark = compare_with_known(known, source, name) or remark
      known[source.key], all[#all + 1] = known[source.key] or {}, source
      table.insert(known[source.key], { source = source, store = name })
    end
  end
  for _, path in ipairs(all[1] and paths or {}) do
    refuse_if_known(known, path)
  end
  return all, remark
end

return sources
