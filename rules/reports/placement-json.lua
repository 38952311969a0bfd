-- The layout of ngraph-bridge's log_parser.py, for scripts that read it. Counts are numbers and op lists are maps.
local baseline = require "baseline"

local VERBOSE_FIELDS = {
  "op_not_supported",
  "op_failed_type_constraint",
  "why_edge_connected_encapsulates_did_not_merge",
  "why_edge_connected_clusters_did_not_merge",
  "percent_marked",
  "percent_assigned",
  "nodes_per_cluster",
  "types_of_edges",
}
local ANSWERS = { [true] = "Yes", [false] = "No" }

---@param graph table
---@return table
local function verbose(graph)
  local fields = baseline.recorded(graph)
  for _, name in ipairs(VERBOSE_FIELDS) do
    fields[name] = graph[name]
  end
  fields.percentage_nodes_clustered = graph.percent_marked and graph.percent_marked .. "%"
  fields.has_deadness_issues = ANSWERS[graph.has_deadness_issues]
  fields.has_static_input_issues = ANSWERS[graph.has_static_input_issues]
  return fields
end

return report {
  about = "The graphs of a placement log as the numbered JSON of nGraph's own parser; --verbose gives more fields",
  over = "graph",

  tables = function()
    return { graphs = { from = "graph", keep = options.verbose or baseline.FIELDS } }
  end,

  write = function(tables, write)
    write(baseline.numbered(tables.graphs, options.verbose and verbose or baseline.recorded, ""), "\n")
  end,

  examples = {
    {
      "NGTF_SUMMARY: Number of nodes in the graph: 8\nNGTF_SUMMARY: Number of ngraph clusters :0\n",
      format = "ngraph",
      text = '"0": {"num_ng_clusters":0,"num_nodes_in_graph":8}',
    },
  },
}
