-- Who sent what to whom, who kept whom waiting, and what never met a partner, for any format with `message` records.
local human = require "human"

local EARLY = "measurable and received < sent"
local FIGURES = "count, sum(length) as length, sum(left) as left, sum(wait) as wait, sum(wait > 0) as late,"
  .. ("sum(not measurable) as not_measurable, sum(%s) as early, max(choose(%s, sent - received)) as skew"):format(
    EARLY,
    EARLY
  )
local SUMS = { "count", "length", "left", "wait", "late", "not_measurable", "early" }

local STATUSES = { "matched", "inferred", "null", "unmatched_send", "unmatched_receive", "wildcard_receive" }
-- The statuses of messages that were really sent.
local SENT = { matched = true, inferred = true, unmatched_send = true }

---@param total table
---@param row table
local function add_up(total, row)
  for _, name in ipairs(SUMS) do
    total[name] = (total[name] or 0) + (row[name] or 0)
  end
  total.skew = row.skew and math.max(row.skew, total.skew or 0) or total.skew
end

---Adds up the rows that `wanted` accepts: as a whole, and by the columns named.
---@param all table[]
---@param wanted fun(row: table): any
---@param first? string
---@param second? string
---@return table total
---@return table[] groups
local function add_up_by(all, wanted, first, second)
  local total, groups, index = {}, {}, {}
  add_up(total, {})
  for _, row in ipairs(all) do
    if wanted(row) then
      add_up(total, row)
      local key = first and ("%s %s"):format(row[first], row[second])
      if key and not index[key] then
        index[key] = { [first] = row[first], [second or first] = row[second or first] }
        table.insert(groups, index[key])
      end
      add_up(index[key] or {}, row)
    end
  end
  for _, group in ipairs(groups) do
    group.bytes = options.element_size and group.length * options.element_size
  end
  return total, groups
end

---@param status string
---@return fun(row: table): boolean
local function is(status)
  return function(row)
    return row.status == status
  end
end

local function is_sent(row)
  return SENT[row.status]
end

local function is_late(row)
  return (row.late or 0) > 0
end

---What a trace that keeps only paired messages cannot tell is null.
---@param links table[]
---@param known boolean
---@return table[]
local function unpaired_facts(links, known)
  local count = {}
  for _, status in ipairs(STATUSES) do
    count[status] = add_up_by(links, is(status)).count
  end
  local wildcards = count.wildcard_receive + count.inferred
  local facts = {}
  for i, each in ipairs {
    { "sends", count.matched + count.inferred + count.unmatched_send },
    { "receives", count.matched + wildcards + count.unmatched_receive },
    { "unmatched_sends", count.unmatched_send + count.inferred },
    { "unmatched_receives", count.unmatched_receive },
    { "wildcard_receives", wildcards },
    { "null", count.null, "with the null process" },
    { "sent_length", add_up_by(links, is_sent).length },
  } do
    facts[i] = fact { each[1], known and each[2] or nil, label = each[3] or each[1]:gsub("_", " "), detail = not known }
  end
  local guessed = count.inferred
  table.insert(facts, fact { "wildcard_inferred", guessed, label = "pairs guessed", detail = guessed == 0 })
  return facts
end

---@param whole table
---@param trace table
---@param links table[]
---@return table[]
local function notes(whole, trace, links)
  local skew = "The ranks' clocks disagree by at least %s, or messages are paired wrongly: %s arrived before being "
    .. "sent. Waits are off by as much."
  return {
    whole.early > 0 and not trace.stamped_on_entry and note(
      skew:format(human.seconds(whole.skew), human.counted(whole.early, "message"))
    ),
    trace.paired_only == true
      and note "A merged trace keeps only the paired messages; read the ranks' own files for the rest.",
    add_up_by(links, is("wildcard_receive")).count > 0
      and note "A receive from any source (-2) or with any tag (-1) does not say which send it took.",
    add_up_by(links, is("inferred")).count > 0 and note "The waits include pairs that were guessed.",
  }
end

return report {
  about = "The traffic matrix, late senders and unmatched messages",
  over = "message",
  options = {
    element_size = { type = "size", value = "SIZE", about = "bytes in an element, to show lengths as bytes too" },
  },

  tables = function()
    local optional = "left, wait, measurable, tag"
    return {
      links = { from = "message", by = "src, dest, status", show = FIGURES, sort = false, optional = optional },
      unpaired = {
        from = "message",
        where = 'status ~= "matched" and status ~= "inferred" and status ~= "null"',
        by = "status as class, src, dest, tag",
        show = "count",
        optional = optional,
      },
      trace = { from = "trace", keep = "paired_only, stamped_on_entry", unfiltered = true },
      repeated = require("traces").REPEATED,
    }
  end,

  build = function(tables)
    local links, trace = tables.links, tables.trace[1] or {}
    local whole = add_up_by(links, next)
    local paired, arrows = add_up_by(links, is("matched"), "src", "dest")
    local _, matrix = add_up_by(links, is_sent, "src", "dest")
    local _, senders = add_up_by(links, is_late, "src")
    local _, receivers = add_up_by(links, is_late, "dest")
    local traffic = "src:id, dest:id, count, length" .. (options.element_size and ", bytes:size" or "")
    local heat = { "heat", x = "dest", y = "src", value = options.element_size and "bytes" or "length" }
    local items = unpaired_facts(links, not trace.paired_only)
    for _, more in ipairs {
      {
        fact { "arrows", paired.count, label = "paired" },
        fact { "left", paired.left, label = "paired, receive first", detail = true },
        fact { "length", paired.length, label = "paired length", detail = not trace.paired_only },
        fact { "late_sender", whole.wait, unit = "seconds", label = "waiting for late senders" },
        fact { "instances", whole.late, label = "calls that waited" },
        fact { "not_measurable", whole.not_measurable, label = "waits not measurable" },
        fact { "measurable_left", whole.early, label = "received before sent", detail = true },
        rows { "messages", matrix, title = "Traffic", columns = traffic, sort = "length", chart = heat },
        rows { "arrows", arrows, title = "Paired traffic", columns = traffic, sort = "length", detail = true },
        rows {
          "by_sender",
          senders,
          title = "Late senders",
          columns = "src:id, wait:duration, late",
          sort = "wait",
          detail = #senders == 0,
        },
        rows {
          "by_receiver",
          receivers,
          title = "Kept waiting",
          columns = "dest:id, wait:duration, late",
          sort = "wait",
          detail = #receivers == 0,
        },
        rows { "unpaired", tables.unpaired, title = "Unmatched", detail = #tables.unpaired == 0 },
      },
      notes(whole, trace, links),
      { require("traces").repeated_note(tables.repeated) },
    } do
      for i = 1, #more do
        items[#items + 1] = more[i] or false
      end
    end
    return items
  end,

  examples = {
    {
      require "rlog.example",
      format = "rlog",
      facts = { arrows = 1, late_sender = 2, unmatched_sends = 0 },
      tables = { messages = { { src = 1, dest = 0, count = 1, length = 64 } } },
    },
  },
}
