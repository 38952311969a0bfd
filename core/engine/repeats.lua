-- Notices records that are in more than one input, for kinds whose field `_identity` says which are the same.
local query = require "engine.query"

local repeats = {}

-- Each bucket's distinct count is exact up to 4,096 and then takes no more memory, so this bounds the cost.
local BUCKETS = 256
local SKETCH_ERROR = 0.02

---The table that counts the repeats, if the report adds up a kind that can tell them.
---@param analysis Analysis
---@return Query?
function repeats.table(analysis)
  local counted = {}
  for _, item in ipairs(analysis.format or {}) do
    for _, each in ipairs(item.is == "kind" and item.fields and item.fields._identity and analysis.tables or {}) do
      counted[#counted + 1] = each.from[item[1]] and not each.keeps and item[1] or nil
    end
  end
  if not counted[1] then
    return nil
  end
  local spec = {
    where = "_identity ~= nil",
    by = "_identity % " .. BUCKETS,
    show = "count, distinct(_identity) as different",
    optional = "_identity",
  }
  local result = query.new("_repeats", spec, analysis.report, { kinds = counted, functions = {} })
  result.fleeting = true
  return result
end

---@param buckets table[] that table's rows
---@return string?
function repeats.warning(buckets)
  local surplus, squares = 0, 0.0
  for _, bucket in ipairs(buckets) do
    surplus = surplus + bucket.count - bucket.different
    squares = squares + (bucket._estimated and bucket.count ^ 2 or 0)
  end
  local text = "%s %s counted more than once, as where inputs overlap; to see which, run\n"
    .. "  moonsift top --by _identity --show 'count, min(_file), max(_file)' INPUT..."
  local amount = require("engine.accounts").counted(surplus, "record") .. (surplus == 1 and " is" or " are")
  local is_real = surplus > SKETCH_ERROR * math.sqrt(squares)
  return is_real and text:format(squares > 0 and "about" or "at least", amount) or nil
end

return repeats
