-- How much of a TensorFlow model runs on the accelerator, and what breaks it into pieces.
local baseline = require "baseline"
local human = require "human"
local sparse = require "sparse"

local TIME_ALLOWANCE, MOST_EXPLAINED, OPS_IN_ADVICE = 1.1, 20, 3

---The two places where a graph may count the edges with this reason. A log need not have either.
---@param reason string
---@return string
local function counts_of(reason)
  return (
    ("why_edge_connected_encapsulates_did_not_merge.#, why_edge_connected_clusters_did_not_merge.#"):gsub("#", reason)
  )
end

---@param reason string
---@return string
local function edges(reason)
  return "greatest(" .. counts_of(reason) .. ")"
end

-- A graph's columns. Those with a label are the ones that people see first, and the maps come last.
local FIGURES = {
  { name = "file", from = "_file", label = "file" },
  { name = "line", from = "_line", label = "line" },
  { name = "rank", label = "rank" },
  { name = "num_nodes_in_graph", label = "nodes" },
  { name = "percent_marked", label = "marked" },
  { name = "percent_assigned", label = "assigned" },
  { name = "num_ng_clusters", label = "clusters" },
  { name = "deadness_edges", from = edges("DEADNESS"), label = "deadness edges" },
  { name = "static_input_edges", from = edges("STATICINPUT"), label = "static input edges" },
  { name = "dialect" },
  { name = "num_nodes_marked_for_clustering" },
  { name = "num_nodes_assigned" },
  { name = "nodes_per_cluster" },
  { name = "has_deadness_issues" },
  { name = "has_static_input_issues" },
  { name = "cluster_sizes" },
  { name = "op_not_supported" },
  { name = "op_failed_confirmation" },
  { name = "op_failed_type_constraint" },
  { name = "op_deassigned" },
  { name = "why_edge_connected_encapsulates_did_not_merge" },
  { name = "why_edge_connected_clusters_did_not_merge" },
  { name = "types_of_edges" },
}

-- Why edges join clusters that were not merged.
local REASONS = {
  {
    "deadness_edges",
    "DEADNESS",
    "Deadness keeps clusters apart on %s. Take control flow out of the exported graph: fix the training flag,"
      .. " strip asserts, unroll loops.",
  },
  {
    "static_input_edges",
    "STATICINPUT",
    "Static inputs keep clusters apart on %s. Use fixed shapes and fold constants, so that shapes, axes and"
      .. " bounds are not computed.",
  },
  {
    "path_exists_edges",
    "PATHEXISTS",
    "Merging would make a cycle on %s. These go away with whatever splits the other path between the clusters.",
  },
  { "backend_edges", "BACKEND", "Different backends keep clusters apart on %s. Use one backend." },
}

-- Why ops stay on the host.
local CAUSES = {
  { "not_supported", "No translation exists for %s. Replace them, or move them to the model's ends." },
  { "failed_confirmation", "The attributes of %s are not supported. Try other settings of those ops." },
  { "failed_type_constraint", "The data types of %s are not supported. Cast to a type that is." },
  { "deassigned", "Clusters too small to pay off held %s. They come back once what surrounds them is supported." },
}

---@return string[]
local function graph_columns()
  local columns = {}
  for i, figure in ipairs(FIGURES) do
    columns[i] = figure.from and figure.from .. " as " .. figure.name or figure.name
  end
  return columns
end

---A share counts only the graphs that give both of its terms.
---@return string[]
local function total_columns()
  local share = "percent(100 * sum(choose(num_nodes_in_graph ~= nil, #)) / sum(choose(# ~= nil, num_nodes_in_graph)))"
  local columns = {
    "count as graphs",
    "sum(num_nodes_in_graph) as nodes",
    "sum(num_nodes_marked_for_clustering) as marked",
    "sum(num_nodes_assigned) as assigned",
    "sum(num_ng_clusters) as clusters",
    share:gsub("#", "num_nodes_marked_for_clustering") .. " as percent_marked",
    share:gsub("#", "num_nodes_assigned") .. " as percent_assigned",
  }
  for _, reason in ipairs(REASONS) do
    columns[#columns + 1] = ("sum(%s) as %s"):format(edges(reason[2]), reason[1])
  end
  return columns
end

---@param total table
---@return table[]
local function total_facts(total)
  local deadness, static_input = total.deadness_edges, total.static_input_edges
  return {
    fact { "graphs", total.graphs },
    fact { "num_nodes_in_graph", total.nodes, label = "nodes" },
    fact { "num_nodes_marked_for_clustering", total.marked, label = "nodes marked", detail = true },
    fact { "num_nodes_assigned", total.assigned, label = "nodes assigned", detail = true },
    fact { "percent_marked", total.percent_marked, label = "marked", unit = "percent" },
    fact { "percent_assigned", total.percent_assigned, label = "assigned", unit = "percent" },
    fact { "num_ng_clusters", total.clusters, label = "clusters" },
    fact { "has_deadness_issues", deadness and deadness > 0, label = "deadness issues" },
    fact { "deadness_edges", deadness, label = "deadness edges", detail = deadness == 0 },
    fact { "has_static_input_issues", static_input and static_input > 0, label = "static input issues" },
    fact { "static_input_edges", static_input, label = "static input edges", detail = static_input == 0 },
    fact { "path_exists_edges", total.path_exists_edges, label = "cycle edges", detail = true },
    fact { "backend_edges", total.backend_edges, label = "backend edges", detail = true },
  }
end

---Programs get every column. People get a few, and with --verbose a list of all the fields of each graph.
---@param graphs table the rows
---@param context table
---@return table
local function graph_table(graphs, context)
  local columns = {}
  for _, figure in ipairs(FIGURES) do
    local telling = figure.label and (figure.name ~= "file" or context.input.files > 1)
    columns[#columns + 1] = (telling or not context.for_people) and { name = figure.name, label = figure.label } or nil
  end
  graphs.sorted_by = options.sort
  return rows { "placement", graphs, columns = sparse.hide_empty(graphs, columns) }
end

---@param graph table
---@return table
local function field_list(graph)
  local fields = {}
  for _, figure in ipairs(FIGURES) do
    local located = figure.name == "file" or figure.name == "line"
    fields[#fields + 1] = not located and { field = figure.name, value = human.value(graph[figure.name]) } or nil
  end
  local title = ("The graph at %s:%s"):format(graph.file, graph.line)
  return rows { "fields", fields, title = title, columns = "field, value", whole = true }
end

---A line for each cause that is present.
---@param total table
---@param blockers table[] largest first
---@return table?
local function advice(total, blockers)
  local lines = {}
  for _, reason in ipairs(REASONS) do
    local count = total[reason[1]] or 0
    lines[#lines + 1] = count > 0 and reason[3]:format(human.counted(count, "edge")) or nil
  end
  for _, cause in ipairs(CAUSES) do
    local nodes, ops = 0, {}
    for _, blocker in ipairs(blockers) do
      if blocker.cause == cause[1] then
        nodes, ops[#ops + 1] = nodes + (blocker.nodes or 0), blocker.op
      end
    end
    local named = table.concat(ops, ", ", 1, math.min(#ops, OPS_IN_ADVICE)) .. (#ops > OPS_IN_ADVICE and ", ..." or "")
    lines[#lines + 1] = ops[1] and cause[2]:format(("%s (%s)"):format(human.counted(nodes, "node"), named))
  end
  if total.graphs > 0 and not total.deadness_edges then
    lines[#lines + 1] = "The log does not say why clusters stay apart: its writer is old, or placement logging was off."
  end
  return lines[1] and note(table.concat(lines, "\n"))
end

---@param missing Entry[]
---@param extra table[]
---@return table
local function differences_table(missing, extra)
  local found = {}
  for i, entry in ipairs(missing) do
    local graph, differences = baseline.nearest(entry, i <= MOST_EXPLAINED and extra or {})
    for _, row in ipairs(graph and differences or { { expected = entry.fields } }) do
      row.entry, row.nearest = entry.label, graph and ("%s:%s"):format(graph.file, graph.line)
      found[#found + 1] = row
    end
  end
  local title = "Baseline entries with no graph, and the nearest graph that is left"
  return rows { "differences", found, title = title, columns = "entry, nearest, field, expected, found" }
end

---@param recorded any
---@param where string
---@return table?
local function check_time(recorded, where)
  if options.time and type(recorded) ~= "number" then
    refuse(where .. " has no `time` to compare --time with")
  end
  local slow = options.time and options.time >= recorded * TIME_ALLOWANCE - 1e-9
  local text = "The run took %s, which is 10%% or more over the baseline's %s."
  return slow and failure(text:format(human.seconds(options.time), human.seconds(recorded))) or nil
end

---@param configurations table<string, table>
---@param graphs table[]
---@return table[]
local function comparison(configurations, graphs)
  local name, path = options.configuration, options.baseline.path
  if configurations[name] == nil then
    refuse(("%s has no configuration `%s`%s"):format(path, name, suggest(name, sorted_keys(configurations))))
  end
  local where = ("%s: the configuration `%s`"):format(path, name)
  local entries = baseline.entries(configurations[name], where)
  local missing, extra = baseline.match(entries, graphs)
  local text = "The log differs from the baseline: no graph fits %d of its %d entries."
  return {
    fact { "matched", #entries - #missing, label = "baseline entries matched" },
    fact { "missing", #missing, label = "baseline entries missing" },
    fact { "extra", #extra, label = "extra graphs" },
    differences_table(missing, extra),
    not graphs[1] and failure "The log has no graphs, so it fails any baseline." or missing[1] and failure(
      text:format(#missing, #entries)
    ) or note "The graphs match the baseline.",
    check_time(configurations[name].time, where),
  }
end

---@param items table[]
---@param more table[]
local function append(items, more)
  table.move(more, 1, #more, #items + 1, items)
end

---@param items table[]
---@param graphs table[]
---@param context table
local function add_baseline(items, graphs, context)
  local configurations = options.baseline and baseline.read(options.baseline) or {}
  if options.baseline and (configurations[options.configuration] or not options.write_baseline) then
    append(items, comparison(configurations, graphs))
  end
  if options.write_baseline then
    if not graphs[1] or not context.input.complete or context.input.failed > 0 then
      refuse("the log is damaged or has no graphs, so no baseline was written")
    end
    local text = baseline.text(configurations, options.configuration, graphs, options.time)
    table.insert(items, file { "write_baseline", text })
  end
end

return report {
  about = "How much of a TensorFlow model is accelerated, what breaks it up, and whether that has changed",
  over = "graph",
  options = {
    baseline = { type = "input", value = "FILE", about = "compare with this recorded run; status 1 if it differs" },
    configuration = { value = "NAME", default = "default", about = "which of the baseline's runs" },
    write_baseline = { type = "output", value = "FILE", about = "record this run, with any others of --baseline" },
    time = { type = "duration", value = "TIME", about = "the run's wall time, to record or to compare" },
  },

  tables = function(context)
    local recording, reasons = options.baseline or options.write_baseline, ""
    for _, reason in ipairs(REASONS) do
      reasons = reasons .. " " .. counts_of(reason[2])
    end
    return {
      total = { from = "graph", show = total_columns(), optional = reasons },
      graphs = {
        from = "graph",
        keep = graph_columns(),
        optional = reasons,
        sort = options.sort,
        limit = context.limit,
      },
      every_graph = recording and { from = "graph", keep = graph_columns(), optional = reasons },
      blockers = {
        from = "blocked_op",
        -- Inputs, outputs and bookkeeping always stay on the host.
        where = 'not (cause == "not_supported" and (op == "_Arg" or op == "_Retval" or op == "NoOp"))',
        by = "op, cause",
        show = "sum(nodes) as nodes, count as graphs",
      },
    }
  end,

  build = function(tables, context)
    local total = tables.total[1]
    local items = total_facts(total)
    table.insert(items, graph_table(tables.graphs, context))
    for _, graph in ipairs(options.verbose and context.for_people and tables.graphs or {}) do
      table.insert(items, field_list(graph))
    end
    table.insert(items, rows { "blockers", tables.blockers, title = "Ops that stay on the host" })
    table.insert(items, advice(total, tables.blockers))
    if options.baseline or options.write_baseline then
      add_baseline(items, tables.every_graph, context)
    end
    return items
  end,

  examples = {
    {
      [[
NGTF_SUMMARY: Op_not_supported:  Switch -> 3, _Arg -> 1
NGTF_SUMMARY: DEADNESS: 4, STATICINPUT: 0, PATHEXISTS: 1
NGTF_SUMMARY: Number of nodes in the graph: 10
NGTF_SUMMARY: Number of nodes assigned a cluster: 4 (40% of total nodes)
NGTF_SUMMARY: Number of ngraph clusters :1
NGTF_SUMMARY: Size of nGraph Cluster[0]: 4
]],
      format = "ngraph",
      facts = { percent_assigned = 40, deadness_edges = 4, has_static_input_issues = false },
      tables = { blockers = { { op = "Switch", cause = "not_supported", nodes = 3 } } },
    },
  },
}
