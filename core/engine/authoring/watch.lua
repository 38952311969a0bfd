-- Watches a run on one thread from inside: which pattern took each line, and what the rule's functions cost.
local Graph = require "engine.graph"
local Plan = require "engine.plan"
local native = require "native"
local patterns = require "script.patterns"

local watch = {}

---Replaces members of tables until it is closed.
---@class Swaps
---@field private undo { [1]: table, [2]: string, [3]: any }[]
local Swaps = {}
Swaps.__index = Swaps

---@param owner table
---@param key string
---@param value any
function Swaps:set(owner, key, value)
  table.insert(self.undo, { owner, key, owner[key] })
  owner[key] = value
end

function Swaps:__close()
  for _, swap in ipairs(self.undo) do
    swap[1][swap[2]] = swap[3]
  end
end

---@class Unmatched lines of one shape that no pattern took
---@field count integer
---@field text string the first of them
---@field line integer
---@field shown? string

---@class Shares
---@field lines Line[]
---@field counts integer[] of the input's lines that each took, and then of those that none did
---@field unmatched Unmatched[] commonest first
---@field layout? Layout

local MOST_SHAPES = 1000

---Gives the plan a last pattern, which takes whatever the others leave.
---@param run fun(): Document
---@return Shares
function watch.matching(run)
  local matching, by_shape, new_plan, plan = { lines = {}, counts = {}, unmatched = {} }, {}, Plan.new, nil
  local function collect(_shape, _head, _line)
    if not by_shape[_shape] and #matching.unmatched < MOST_SHAPES then
      by_shape[_shape] = { count = 0, text = _head, line = _line }
      table.insert(matching.unmatched, by_shape[_shape])
    end
    local known = by_shape[_shape] or { count = 0 }
    known.count = known.count + 1
  end
  local last = { is = "line", place = false, pattern = patterns.regex([[\S]], false), splits = {}, types = {} }
  last.fields, last.action = { _shape = "shape(_head)" }, collect
  local swaps <close> = setmetatable({ undo = {} }, Swaps)
  swaps:set(Plan, "new", function(layout, ...)
    matching.layout, matching.lines = layout, { table.unpack(layout.lines) }
    table.insert(layout.lines, last)
    plan = new_plan(layout, ...)
    table.remove(layout.lines)
    return plan
  end)
  run()
  matching.counts = plan and plan.native:lines() or {}
  table.sort(matching.unmatched, function(a, b)
    return a.count > b.count or a.count == b.count and a.line < b.line
  end)
  return matching
end

---@class Cost
---@field function string where it is written
---@field calls integer
---@field seconds number

---@param format Rule
---@param run fun(): Document
---@return Document document
---@return Cost[] costs dearest first; a function's time includes that of those it calls
function watch.costs(format, run)
  local costs, wrappers, call = {}, {}, Graph.call
  local function timed(compute)
    if not wrappers[compute] then
      local info = debug.getinfo(compute, "S")
      local cost = { ["function"] = info.source:sub(2) .. ":" .. info.linedefined, calls = 0, seconds = 0 }
      local function stop(started, ...)
        costs[#costs + 1] = cost.calls == 0 and not info.source:find("^@core/") and cost or nil
        cost.calls, cost.seconds = cost.calls + 1, cost.seconds + select(2, native.now()) - started
        return ...
      end
      wrappers[compute] = function(...)
        return stop(select(2, native.now()), compute(...))
      end
    end
    return wrappers[compute]
  end
  local swaps <close> = setmetatable({ undo = {} }, Swaps)
  swaps:set(Graph, "call", function(graph, op, compute, ...)
    return call(graph, op, timed(compute), ...)
  end)
  for _, key in ipairs { "header", "layout", "start", "read", "finish" } do
    swaps:set(format, key, format[key] and timed(format[key]))
  end
  local document = run()
  table.sort(costs, function(a, b)
    return a.seconds > b.seconds
  end)
  return document, costs
end

return watch
