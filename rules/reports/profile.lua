-- Where a parallel program's time went, for any format that yields `span` records.

local FIGURES = "count as calls, sum(inclusive) as inclusive, sum(exclusive) as exclusive, max(duration) as longest,"
  .. "sum(mpi_time) as mpi_time, min(start) as first_start, max(`end`) as last_end"

---@param part number?
---@param whole number?
---@return number?
local function ratio(part, whole)
  return part and whole and whole > 0 and part / whole or nil
end

---The row for a key, which is added to the list if it is new.
---@param list table[]
---@param index table<any, table>
---@param key any
---@param fresh table
---@return table
local function row_for(list, index, key, fresh)
  if not index[key] then
    index[key], list[#list + 1] = fresh, fresh
  end
  return index[key]
end

---@param total table
---@param cell table
local function add_up(total, cell)
  for _, name in ipairs { "calls", "inclusive", "exclusive", "mpi_time" } do
    total[name] = (total[name] or 0) + (cell[name] or 0)
  end
  for name, pick in pairs { longest = math.max, last_end = math.max, first_start = math.min } do
    total[name] = cell[name] and pick(cell[name], total[name] or cell[name]) or total[name]
  end
end

---Adds up the cells, one for each rank and function, both ways.
---@param cells table[]
---@param states table[]
---@return table[] functions
---@return table[] ranks
---@return table whole
local function totals(cells, states)
  local names, functions, ranks, whole, by_id, by_rank = {}, {}, {}, { calls = 0 }, {}, {}
  for _, state in ipairs(states) do
    names[state.id or false] = state.name
  end
  for _, cell in ipairs(cells) do
    cell.name = cell.id and names[cell.id] or cell.name
    local row = row_for(functions, by_id, cell.id or cell.name or false, { id = cell.id, name = cell.name })
    if cell.exclusive and cell.exclusive > (row.most or -math.huge) then
      row.most, row.slowest_rank = cell.exclusive, cell.rank
    end
    add_up(row, cell)
    add_up(row_for(ranks, by_rank, cell.rank or false, { rank = cell.rank }), cell)
    add_up(whole, cell)
  end
  return functions, ranks, whole
end

---@param ranks table[]
---@param whole table
local function complete_ranks(ranks, whole)
  for _, rank in ipairs(ranks) do
    rank.span = rank.first_start and rank.last_end and rank.last_end - rank.first_start or 0
    rank.other_time, rank.mpi_share = rank.span - rank.mpi_time, ratio(rank.mpi_time, rank.span)
    whole.span, whole.rank_time = math.max(whole.span or 0, rank.span), (whole.rank_time or 0) + rank.span
    if not whole.busiest or rank.other_time > whole.busiest.other_time then
      whole.busiest = rank
    end
  end
end

local SECONDS = "inclusive:duration, exclusive:duration"

return report {
  about = "Calls and time by function and by rank, the share of MPI, and imbalance",
  over = "span",

  tables = function()
    return {
      cells = { from = "span", by = "rank, id, name", show = FIGURES, sort = false, optional = "id, mpi_time" },
      -- Where ranks disagree on what an id is called, or only one of them says.
      states = { from = "state", by = "id", show = "last(name) as name", unfiltered = true },
      repeated = require("traces").REPEATED,
    }
  end,

  build = function(tables, context)
    local functions, ranks, whole = totals(tables.cells, tables.states)
    if #ranks == 0 then
      return { fact { "events", 0 }, rows { "profile", {} }, context.input.records > 0 and note "There are no events." }
    end
    complete_ranks(ranks, whole)
    for _, row in ipairs(functions) do
      row.share, row.imbalance = ratio(row.exclusive, whole.exclusive), ratio(row.most, row.exclusive / #ranks)
    end
    local mean_other = (whole.rank_time - whole.mpi_time) / #ranks
    return {
      fact { "ranks", #ranks },
      fact { "min_rank", ranks[1].rank, unit = "id", detail = true },
      fact { "max_rank", ranks[#ranks].rank, unit = "id", detail = true },
      fact { "events", whole.calls },
      fact { "span", whole.span, unit = "seconds", label = "longest rank" },
      fact { "mpi_time", whole.mpi_time, unit = "seconds", label = "MPI time, all ranks" },
      fact { "mpi_share", ratio(whole.mpi_time, whole.rank_time), unit = "ratio", label = "MPI share" },
      fact { "imbalance", ratio(whole.busiest.other_time, mean_other), label = "imbalance outside MPI (most / mean)" },
      fact { "busiest_rank", whole.busiest.rank, unit = "id", label = "busiest rank" },
      rows {
        "profile",
        functions,
        title = "By function",
        columns = ("name, id:id, calls, %s, share:ratio, longest:duration, imbalance, slowest_rank:id"):format(SECONDS),
        brief = "name, calls, inclusive, exclusive, share, imbalance, slowest_rank",
        sort = "exclusive",
        chart = { "bars", value = "exclusive", title = "exclusive time" },
      },
      rows {
        "ranks",
        ranks,
        title = "By rank",
        columns = "rank:id, calls, span:duration, mpi_time:duration, other_time:duration, mpi_share:ratio",
        chart = { "stacked", title = "time", label = "rank", values = { "mpi_time", "other_time" } },
      },
      rows {
        "by_rank",
        tables.cells,
        title = "By rank and function",
        columns = "rank:id, name, id:id, calls, " .. SECONDS,
        detail = true,
      },
      require("traces").repeated_note(tables.repeated),
    }
  end,

  examples = {
    {
      require "rlog.example",
      format = "rlog",
      facts = { ranks = 2, mpi_time = 3.5 },
      tables = { profile = { { name = "MPI_Recv", calls = 1, exclusive = 3, slowest_rank = 0 } } },
    },
  },
}
