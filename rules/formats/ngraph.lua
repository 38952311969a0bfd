-- What nGraph and OpenVINO for TensorFlow print about each graph with NGRAPH_TF_LOG_PLACEMENT=1.
-- A graph's lines come in a fixed order of steps. Versions and filters leave steps out but never reorder them, so a
-- step that is not above the last one starts a new graph. Each MPI rank has a graph of its own open.

local BANNER, ONE_LINE_SUMMARY, CLUSTER_COUNT, CLUSTER_SIZE, LAST_STEP = 0, 6, 10, 12, 14

local GRAPH_FIELDS = [[dialect:text, rank:id, num_nodes_in_graph:int, num_nodes_marked_for_clustering:int,
  percent_marked:percent, num_nodes_assigned:int, percent_assigned:percent, num_ng_clusters:int,
  nodes_per_cluster:number, has_deadness_issues:bool, has_static_input_issues:bool]]
local OP_LISTS = { "op_not_supported", "op_failed_confirmation", "op_failed_type_constraint", "op_deassigned" }

-- The 2018 writers have no marker, so their lines must start the line, after any launcher's prefix.
local MARKER = "(?:NG|OV)TF_SUMMARY: "
local ANY_WRITER = "(?:" .. MARKER .. [[|<stdout>: ?|^(?:\[\d+\] | *\d+: )?)]]

local OPS = [[ *(None|[^\s,]+ -> \d+(?:, [^\s,]+ -> \d+)*+)\s*$]]
local MORE_COUNTS = [[(?:, [\w ]+: \d+)*+]]

local launcher = split {
  "_head",
  regex [[,(?<rank>\d{1,9})\]<stdout>:]], -- Open MPI
  regex [[^\[(?<rank>\d{1,9})\] ]], -- MPICH
  regex [[^ *(?<rank>\d{1,9}): ]], -- srun -l
}

---@param counts? table<string, integer>
---@return integer?
local function sum(counts)
  local total = counts and 0
  for _, count in pairs(counts or {}) do
    total = total + count
  end
  return total
end

---What shows that lines of a graph are missing, or belong to another.
---@param graph table
---@return string?
local function inconsistency(graph)
  local marked, assigned = graph.num_nodes_marked_for_clustering, graph.num_nodes_assigned
  local function differ(a, b)
    return a and b and a ~= b
  end
  local expected_step = graph.first_step == BANNER and LAST_STEP or CLUSTER_COUNT
  if graph.step < expected_step and not (graph.first_step == ONE_LINE_SUMMARY and graph.step == ONE_LINE_SUMMARY) then
    return "its last lines are missing"
  elseif differ(graph.sizes_seen, graph.num_ng_clusters) then
    return "it does not have a size for each cluster"
  elseif differ(sum(graph.cluster_sizes), assigned) then
    return "its cluster sizes do not add up to the nodes assigned"
  elseif differ(sum(graph.op_deassigned), marked and assigned and marked - assigned) then
    return "its deassigned ops do not add up to the nodes marked but not assigned"
  elseif differ(sum(graph.why_edge_connected_clusters_did_not_merge), (graph.types_of_edges or {}).total) then
    return "its reasons do not add up to its edges"
  end
  return nil
end

---@param graph table
local function emit_graph(graph)
  local problem = inconsistency(graph)
  if problem then
    warn("a graph is cut, filtered or mixed with another: " .. problem, "the one from line " .. graph._line)
  end
  local some = graph.why_edge_connected_encapsulates_did_not_merge or graph.why_edge_connected_clusters_did_not_merge
  local all = graph.why_edge_connected_clusters_did_not_merge or some
  if some then
    graph.has_deadness_issues = (some.DEADNESS or 0) + (all.DEADNESS or 0) > 0
    graph.has_static_input_issues = (some.STATICINPUT or 0) + (all.STATICINPUT or 0) > 0
  end
  emit("graph", graph)
  for _, name in ipairs(OP_LISTS) do
    for _, op in ipairs(graph[name] and sorted_keys(graph[name]) or {}) do
      graph.op, graph.cause, graph.nodes = op, name:sub(#"op_" + 1), graph[name][op]
      emit("blocked_op", graph)
    end
  end
end

---Graphs go out in the order of their first lines, so a finished one waits for those that began before it.
---@param self table
---@param everything? boolean
local function emit_finished(self, everything)
  local graph = self.waiting[self.emitted + 1]
  while graph and (everything or graph.step == LAST_STEP or self.open[graph.rank or "none"] ~= graph) do
    self.emitted = self.emitted + 1
    self.waiting[self.emitted] = nil
    emit_graph(graph)
    graph = self.waiting[self.emitted + 1]
  end
end

---The graph that a line belongs to.
---@param self table
---@param number integer the line's step
---@param rank? integer
---@param text string
---@param line_number integer
---@return table
local function graph_for(self, number, rank, text, line_number)
  local graph = self.open[rank or "none"]
  if not graph or number < graph.step or number == graph.step and number ~= CLUSTER_SIZE then
    local successor = text:find("OVTF_SUMMARY", 1, true) or number == ONE_LINE_SUMMARY
    graph = { dialect = successor and "ovtf" or "ngtf", rank = rank, _line = line_number, first_step = number }
    self.begun = self.begun + 1
    self.open[rank or "none"], self.waiting[self.begun] = graph, graph
  end
  graph.step = number
  return graph
end

---Reads `Enter -> 14, Switch -> 5`, `DEADNESS: 2, BACKEND: 0` or `None`.
---@param text string
---@return table<string, integer>
local function counts_in(text)
  local counts = {}
  for name, count in text:gmatch(text:find(" -> ", 1, true) and "([^ ]+) %-> (%d+)" or " ?([^,:]+): (%d+)") do
    counts[name] = (counts[name] or 0) + tonumber(count)
  end
  return counts
end

---A line whose regex has a group for each of these fields: a number, or a list of counts.
---@param number integer
---@param source string
---@param ... string
---@return table
local function step(number, source, ...)
  local pattern, fields = regex(source), { ... }
  return line {
    pattern,
    launcher,
    function(self, rank, _head, _line)
      local graph, groups = graph_for(self, number, rank, _head, _line), assert(pattern:match(_head))
      for i, field in ipairs(fields) do
        graph[field] = tonumber(groups[i]) or counts_in(groups[i])
      end
      if number == CLUSTER_COUNT then
        graph.cluster_sizes, graph.sizes_seen = {}, 0
      end
      emit_finished(self)
    end,
  }
end

local function unreadable()
  fail("the summary line is damaged, or of an unknown sort")
end

local SIGNS = {
  "NGTF_SUMMARY: ",
  "OVTF_SUMMARY: ",
  "OVTF Summary -> ",
  "New sub-graph logs=",
  "OP_placement:\t",
  "Number of nodes marked for clustering: ",
}

return format {
  about = "Placement logs of nGraph and OpenVINO for TensorFlow",
  plain_text = true,
  report = "placement",
  hint = "Run the model with NGRAPH_TF_LOG_PLACEMENT=1 or OPENVINO_TF_LOG_PLACEMENT=1, and keep its standard output.",

  kind {
    "graph",
    GRAPH_FIELDS,
    "cluster_sizes:any, op_not_supported:any, op_failed_confirmation:any, op_failed_type_constraint:any",
    "op_deassigned:any, why_edge_connected_encapsulates_did_not_merge:any",
    "why_edge_connected_clusters_did_not_merge:any, types_of_edges:any",
    fields = {
      _deadness = [[greatest(why_edge_connected_encapsulates_did_not_merge.DEADNESS,
        why_edge_connected_clusters_did_not_merge.DEADNESS)]],
      _static_input = [[greatest(why_edge_connected_encapsulates_did_not_merge.STATICINPUT,
        why_edge_connected_clusters_did_not_merge.STATICINPUT)]],
    },
  },
  -- An entry of one of a graph's op lists. It has the graph's figures too, so that one filter suits both kinds.
  kind { "blocked_op", "op:text, cause:text, nodes:int", GRAPH_FIELDS },

  -- The program may print a great deal before its first graph, so a long file is never ruled out.
  detect = function(head, file)
    for _, sign in ipairs(SIGNS) do
      if head:find(sign, 1, true) or (file.tail or ""):find(sign, 1, true) then
        return true
      end
    end
    return file.long and nil
  end,

  state = "file",
  start = function()
    return { open = {}, waiting = {}, begun = 0, emitted = 0 }
  end,
  finish = function(self)
    emit_finished(self, true)
  end,

  types = { rank = "id" },
  step(BANNER, "=New sub-graph logs="),
  step(1, MARKER .. "Op_not_supported:" .. OPS, "op_not_supported"),
  step(2, MARKER .. "Op_failed_confirmation:" .. OPS, "op_failed_confirmation"),
  step(3, MARKER .. "Op_failed_type_constraint:" .. OPS, "op_failed_type_constraint"),
  step(4, MARKER .. [[(DEADNESS: \d+]] .. MORE_COUNTS .. [[)\s*$]], "why_edge_connected_encapsulates_did_not_merge"),
  step(5, MARKER .. [[(NOTANOP: \d+]] .. MORE_COUNTS .. [[)\s*$]], "why_edge_connected_clusters_did_not_merge"),
  step(
    ONE_LINE_SUMMARY,
    [[OVTF Summary -> (\d+) out of (\d+) nodes in the graph \((\d+)%\)]],
    "num_nodes_assigned",
    "num_nodes_in_graph",
    "percent_assigned"
  ),
  step(7, ANY_WRITER .. [[Number of nodes in the graph: (\d+)\s*$]], "num_nodes_in_graph"),
  step(
    8,
    ANY_WRITER .. [[Number of nodes marked for clustering: (\d+) \((\d+)%]],
    "num_nodes_marked_for_clustering",
    "percent_marked"
  ),
  step(
    9,
    ANY_WRITER .. [[Number of nodes assigned a cluster: (\d+) \((\d+)%]],
    "num_nodes_assigned",
    "percent_assigned"
  ),
  step(CLUSTER_COUNT, ANY_WRITER .. [[Number of ngraph clusters : ?(\d+)\s*$]], "num_ng_clusters"),
  step(11, MARKER .. [[(?:Average )?Nodes per cluster: (\d+(?:\.\d+)?(?:e[+-]\d\d)?)\s*$]], "nodes_per_cluster"),
  line {
    regex(ANY_WRITER .. [[Size of nGraph Cluster\[(?<id>\d+)\]:?\h+(?<size>\d{1,15})\s*$]]),
    launcher,
    types = { size = "int" },
    function(self, rank, _head, _line, id, size)
      local graph = graph_for(self, CLUSTER_SIZE, rank, _head, _line)
      graph.cluster_sizes = graph.cluster_sizes or {}
      graph.cluster_sizes[id], graph.sizes_seen = size, (graph.sizes_seen or 0) + 1
    end,
  },
  step(13, MARKER .. "Op_deassigned:" .. OPS, "op_deassigned"),
  step(LAST_STEP, MARKER .. [[Types of edges:: (args: \d+]] .. MORE_COUNTS .. [[)\s*$]], "types_of_edges"),

  line { regex(MARKER .. "Summary of reasons") },
  line { regex(MARKER), unreadable },
  line { regex "OVTF Summary ->", unreadable },

  top = {
    by = "_file as file, _line as line, rank",
    show = [[sum(num_nodes_in_graph - num_nodes_assigned) as on_host, sum(num_nodes_assigned) as assigned,
      sum(num_ng_clusters) as clusters, sum(_deadness) as deadness_edges, sum(_static_input) as static_input_edges]],
  },

  examples = {
    {
      [[
[1,3]<stdout>:NGTF_SUMMARY: Op_not_supported:  Enter -> 14, Switch -> 5
[1,3]<stdout>:NGTF_SUMMARY: DEADNESS: 4, BACKEND: 0, STATICINPUT: 0, PATHEXISTS: 1
[1,3]<stdout>:loss=0.31NGTF_SUMMARY: Number of nodes in the graph: 50
[1,3]<stdout>:NGTF_SUMMARY: Number of ngraph clusters :1
[1,3]<stdout>:NGTF_SUMMARY: Size of nGraph Cluster[7]: 23
]],
      {
        rank = 3,
        num_nodes_in_graph = 50,
        op_not_supported = { Enter = 14, Switch = 5 },
        cluster_sizes = { ["7"] = 23 },
        has_deadness_issues = true,
        has_static_input_issues = false,
      },
    },
  },
}
