-- The accounts of earlier runs, added to those of a job. accounts.lua reads a ledger as it would the job.
local native = require "native"

---@alias Troubles { warnings: string[], complete: boolean, skipped: integer }

---@class Ledger
---@field job Job
---@field units table<string, string> of the job's tables
---@field partial? boolean other shards may yet have the fields that these lack
---@field empty? integer files that the job was not given, as they are empty for now
---@field private saved table[] the accounts of each store
---@field private shares table<integer, integer[]> how many lines each shard had, by input
local Ledger = {}
Ledger.__index = Ledger

local COUNTS = { "files", "bytes", "lines", "used", "failed", "records", "undated" }
local MOST_PLACES, LINE_BITS = 3, 44

---@return Ledger
function Ledger.new()
  return setmetatable({ saved = {}, shares = {}, units = {} }, Ledger)
end

---@param accounts table
---@param first_rank integer
function Ledger:add(accounts, first_rank)
  for _, note in ipairs(accounts.notes) do
    for _, place in ipairs(note.places) do
      place.input = place.input + first_rank
    end
  end
  table.insert(self.saved, accounts)
end

---@param shares { input: integer, shard: integer, lines: integer }[]
---@param first_rank integer
function Ledger:add_shares(shares, first_rank)
  for _, share in ipairs(shares) do
    local input = share.input + first_rank
    self.shares[input] = self.shares[input] or {}
    self.shares[input][share.shard] = share.lines & (1 << LINE_BITS) - 1
  end
end

---A shard numbers lines from the start of its share. The true number follows once the shards before it are here.
---@param place table
---@return table
function Ledger:located(place)
  local line, shares = place.line & (1 << LINE_BITS) - 1, self.shares[place.input] or {}
  for shard = 1, place.line >> LINE_BITS do
    line = shares[shard] and line + shares[shard]
    if not line then
      break
    end
  end
  return { path = place.path, input = place.input, line = line or place.line, sample = place.sample }
end

---@param a table
---@param b table
---@return boolean
local function precedes(a, b)
  return a.input < b.input or a.input == b.input and a.line < b.line
end

---@param lists table[][]
---@return table[]
function Ledger:merged_notes(lists)
  local notes, by_message = {}, {}
  for _, list in ipairs(lists) do
    for _, note in ipairs(list) do
      local key = note.kind .. " " .. note.message
      local merged = by_message[key] or { kind = note.kind, message = note.message, count = 0, places = {} }
      notes[#notes + 1] = not by_message[key] and merged or nil
      by_message[key], merged.count = merged, merged.count + note.count
      for _, place in ipairs(note.places) do
        table.insert(merged.places, self:located(place))
      end
    end
  end
  for _, note in ipairs(notes) do
    table.sort(note.places, precedes)
    note.places = table.move(note.places, 1, MOST_PLACES, 1, {})
  end
  return notes
end

---@param keeps? fun(note: table): boolean which of the job's own notes count
---@return table counts
---@return table[] notes
function Ledger:totals(keeps)
  local counts, notes = self.job:tally()
  local lists = { {} }
  for _, note in ipairs(notes) do
    lists[1][#lists[1] + 1] = (not keeps or keeps(note)) and note or nil
  end
  for _, saved in ipairs(self.saved) do
    table.insert(lists, saved.notes)
    for _, name in ipairs(COUNTS) do
      counts[name] = counts[name] + (saved.counts[name] or 0)
    end
  end
  return counts, self:merged_notes(lists)
end

---As job:tally.
---@return table counts
---@return table[] notes
function Ledger:tally()
  local counts, notes = self:totals()
  for _, note in ipairs(notes) do
    for _, place in ipairs(note.places) do
      if place.line >> LINE_BITS > 0 then
        place.path = ("%s (from the start of shard %d)"):format(place.path, (place.line >> LINE_BITS) + 1)
        place.line = place.line & (1 << LINE_BITS) - 1
      end
    end
  end
  return counts, notes
end

---@return Summary
function Ledger:summary()
  local summaries = {}
  for i, text in ipairs(self.job:summaries()) do
    summaries[i] = native.decode(text)
  end
  for _, saved in ipairs(self.saved) do
    local summary = { files = saved.formats, empty = saved.counts.empty or 0, units = self.units }
    summary.found, summary.left_out, summary.known = saved.found, saved.left_out, saved.known
    table.insert(summaries, summary)
  end
  return require("engine.accounts").merge_summaries(summaries)
end

---As job:summaries.
---@return string[]
function Ledger:summaries()
  local summary = self:summary()
  summary.empty = summary.empty + (self.empty or 0)
  summary.found = self.partial and {} or summary.found
  return { native.serialize(summary) }
end

---A listing with the troubles of the saved ones too.
---@param own Troubles
---@return Listing
function Ledger:listing(own)
  local listing, said = { warnings = {}, complete = own.complete, skipped = own.skipped }, {}
  local lists = {}
  for i, saved in ipairs(self.saved) do
    lists[i], listing.complete = saved.warnings, listing.complete and saved.complete
    listing.skipped = listing.skipped + (saved.counts.skipped or 0)
  end
  table.insert(lists, own.warnings)
  for _, warnings in ipairs(lists) do
    for _, warning in ipairs(warnings) do
      listing.warnings[#listing.warnings + 1], said[warning] = not said[warning] and warning or nil, true
    end
  end
  return listing
end

---The accounts as a store holds them.
---@param own Troubles
---@param keeps? fun(note: table): boolean
---@return table
function Ledger:accounts(own, keeps)
  local list, listing, summary = require("engine.stores.description").list, self:listing(own), self:summary()
  local counts, notes = self:totals(keeps)
  counts.empty, counts.skipped = summary.empty, listing.skipped
  local accounts = { counts = counts, notes = list(notes), warnings = list(listing.warnings) }
  accounts.complete, accounts.formats, accounts.left_out = listing.complete, summary.files, summary.left_out
  accounts.found, accounts.known = summary.found, summary.known
  return accounts
end

return Ledger
