-- --shard K/N: which inputs fall to a shard, and whether the shards being merged add up to one run.
local Reader = require "engine.reader"
local catalog = require "script.catalog"
local errors = require "script.errors"
local inputs = require "engine.inputs"
local native = require "native"
local settings = require "script.settings"

local sharding = {}

---@class Shards some of the shards of one run
---@field set string a digest of what they divided
---@field count integer
---@field have integer[]
---@field lines { input: integer, shard: integer, lines: integer }[] of each share of a split file

local DEFAULT_CHUNK_SIZE, CHUNKS_TO_SPLIT, SIZE_BITS, MOST_LISTED = 256 << 10, 4, 4, 10

---A size rounded up, so that shards which see a log at slightly different lengths still agree.
---@param size integer
---@return integer
local function rounded(size)
  local dropped = 0
  while size >> dropped >> SIZE_BITS > 0 do
    dropped = dropped + 1
  end
  return (size >> dropped) + 1 << dropped
end

---The inputs, largest first. One too small to split has the size 0.
---@param paths string[]
---@return { index: integer, size: integer }[] files
---@return string digest
local function measure(paths)
  local values, files, facts = settings.values, {}, {}
  local least = CHUNKS_TO_SPLIT * (values.chunk_size or DEFAULT_CHUNK_SIZE)
  for i, path in ipairs(paths) do
    local status = path ~= "-" and native.stat(path) or { size = 0 }
    if status.kind ~= "file" then
      errors.raise(errors.USAGE, "--shard divides files, and %s is not one", path == "-" and "standard input" or path)
    end
    files[i] = { index = i, size = status.size >= least and rounded(status.size) or 0 }
    local start = files[i].size > 0 and select(2, native.trace(path, math.min(least, 4096))) or ""
    facts[i] = ("%s\0%d %s"):format(path, files[i].size, start)
  end
  table.sort(files, function(a, b)
    return a.size > b.size or a.size == b.size and a.index < b.index
  end)
  return files, native.digest(("%s %s\0%s"):format(values.since, values["until"], table.concat(facts, "\0")))
end

---@param format? Rule
---@param kinds table<string, boolean>
function sharding.check_format(format, kinds)
  if format and Reader.settle_state(format, kinds) == "run" then
    local layout = "the format `%s` carries its state from file to file, so --shard cannot divide it"
    errors.raise(errors.USAGE, layout, format.name)
  end
end

---Tells the job which inputs are this shard's. Files are dealt out to and fro, which evens out their sizes.
---@param job Job
---@param listing Listing
---@return Shards
function sharding.assign(job, listing)
  local shard, count = table.unpack(settings.values.shard)
  if listing.stores[1] then
    errors.raise(errors.USAGE, "--shard divides logs, and %s is a store", native.printable(listing.stores[1]))
  end
  local files, digest = measure((inputs.paths(listing)))
  for place, file in ipairs(files) do
    local turn = (place - 1) % (2 * count)
    local owner = turn < count and turn + 1 or 2 * count - turn
    job:share(file.index, { shard = shard, count = count, size = file.size, guest = owner ~= shard })
  end
  listing.skipped = shard == 1 and listing.skipped or 0
  return { set = digest, count = count, have = { shard }, lines = {} }
end

---Notes what this shard's reading came to.
---@param analysis Analysis
function sharding.settle(analysis)
  local shard, history = assert(analysis.shard), analysis.history
  for name in pairs(history.ledger:summary().files) do
    sharding.check_format(catalog.find("format", name), analysis.kinds)
  end
  for i = 1, analysis.listing.count do
    local lines = analysis.job:share(i)
    shard.lines[#shard.lines + 1] = lines and { input = i - 1, shard = shard.have[1], lines = lines }
  end
  history.shards, history.ledger.partial = shard.count > 1 and shard or nil, shard.count > 1
end

---Adds a store's shards to their set, and refuses any that is there already.
---@param sets table in order, and by name
---@param store StoreFile
---@param first_rank integer for the set, if it is new
---@return table set
function sharding.gather(sets, store, first_rank)
  local shards = assert(store.description.shards)
  local name = shards.set .. "/" .. shards.count
  if not sets[name] then
    sets[name] = { set = shards.set, count = shards.count, have = {}, lines = {}, paths = {}, stores = 0 }
    sets[name].first_rank, sets[name].example, sets[#sets + 1] = first_rank, native.printable(store.path), sets[name]
  end
  local set = sets[name]
  for _, shard in ipairs(shards.have) do
    if set.paths[shard] then
      local layout = "shard %d of %d is repeated: it is in %s and in %s"
      errors.raise(errors.INPUT, layout, shard, set.count, set.paths[shard], native.printable(store.path))
    end
    set.paths[shard], set.have[#set.have + 1] = native.printable(store.path), shard
  end
  table.move(shards.lines, 1, #shards.lines, #set.lines + 1, set.lines)
  set.stores = set.stores + 1
  return set
end

---@param set table
---@return string
local function missing_from(set)
  local missing, count = {}, set.count - #set.have
  for shard = 1, math.min(set.count, #set.have + MOST_LISTED) do
    missing[#missing + 1] = not set.paths[shard] and #missing < MOST_LISTED and shard or nil
  end
  local list = table.concat(missing, ", ") .. (count > #missing and ", ..." or "")
  local layout = count == 1 and "shard %s of %d is missing" or "shards %s of %d are missing"
  return (layout .. " from the run of %s"):format(list, set.count, set.example)
end

---Refuses a set that lacks a shard, unless --partial allows it.
---@param sets table
---@param store_count integer
---@return Shards? shards if every store is of one such set
---@return string[] remarks
function sharding.check_complete(sets, store_count)
  local remarks = {}
  for _, set in ipairs(sets) do
    remarks[#remarks + 1] = #set.have < set.count and missing_from(set) or nil
  end
  if remarks[1] and not settings.values.partial then
    local hint = remarks[2] and "shards are of one run only if they saw the same files, sizes, --since and --until"
      or "give every shard, or add --partial"
    errors.raise(errors.INPUT, "%s; %s", table.concat(remarks, "; "), hint)
  end
  local set = remarks[1] and sets[1].stores == store_count and sets[1]
  return set and { set = set.set, count = set.count, have = set.have, lines = set.lines } or nil, remarks
end

return sharding
