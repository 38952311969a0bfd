-- Prometheus's text format: a gauge for each numeric fact and column, with a row's keys as labels.
local remember = require "remember"

-- The ending that a unit gives a name, and what turns its values into that.
local UNITS = {
  bytes = { "bytes", 1 },
  kibibytes = { "bytes", 1024 },
  seconds = { "seconds", 1 },
  time = { "timestamp_seconds", 1 },
  percent = { "percent", 1 },
  ratio = { "ratio", 1 },
}

-- Words that `promtool check metrics` objects to in a name: types, and units that are short or not basic.
local FROWNED_ON = " counter gauge histogram summary s ms us ns sec b kb mb gb tb pb m h d "
local PREFIXES = " pico nano micro milli centi deci deca hecto kilo kibi mega mibi giga gibi tera tebi peta pebi "
local BASIC = " amperes bytes celsius grams joules kelvin meters metres seconds volts "
local OTHER = " minutes hours days weeks kelvins fahrenheit rankine inches yards miles bits calories pounds ounces "
local RESERVED_ENDINGS = { count = true, sum = true, bucket = true, total = true }
local RESERVED_LABELS = { le = true, quantile = true }
local COUNTS = { "files", "bytes", "lines", "records", "ignored", "failed", "complete" }
local ESCAPES = { ["\\"] = "\\\\", ['"'] = '\\"', ["\n"] = "\\n" }

---@param list string
---@param word string
---@return boolean
local function has(list, word)
  return list:find(" " .. word .. " ", 1, true) ~= nil
end

---@param word string
---@return boolean
local function is_frowned_on(word)
  for prefix in PREFIXES:gmatch("%a+") do
    if word:sub(1, #prefix) == prefix and has(BASIC .. OTHER, word:sub(#prefix + 1)) then
      return true
    end
  end
  return has(FROWNED_ON .. OTHER, word)
end

---@param text string
---@return string
local function snake_case(text)
  return (text:gsub("(%l)(%u)", "%1_%2"):lower():gsub("[^%w]+", "_"):gsub("^_", ""):gsub("_$", ""))
end

---@param name string
---@param taken table<string, boolean>
---@return string
local function unique(name, taken)
  local chosen, number = name, 1
  while taken[chosen] do
    number = number + 1
    chosen = name .. "_" .. number
  end
  taken[chosen] = true
  return chosen
end

---`count` is `records`, `sum(cpu_s)` is `sum_cpu_seconds`, and `p99(ms)` is `p99ms`.
---@param group string
---@param column table
---@return string
local function metric_name(group, column)
  local own, unit = column.name == "count" and "records" or snake_case(column.name), (UNITS[column.unit] or {})[1]
  if unit then
    own = ("_" .. own):gsub("_s$", ""):gsub("_pct$", ""):gsub("_kib$", ""):gsub("_" .. unit .. "$", "") .. "_" .. unit
  end
  local name = options.metric_prefix
  for word in (snake_case(group) .. "_" .. own):gmatch("%w+") do
    name = name .. (is_frowned_on(word) and "" or "_") .. word
  end
  return RESERVED_ENDINGS[name:match("%w*$")] and name .. "_value" or name
end

---@param name string
---@param value any
---@return string
local function label(name, value)
  local text = type(value) == "string" and value or encode.value(value, "plain")
  return name .. '="' .. encode.utf8(text):gsub('[\\"\n]', ESCAPES) .. '"'
end

---@return string[] labels those that --label gives to every sample
---@return table<string, boolean> names
local function common_labels()
  local labels, names = {}, {}
  for i, given in ipairs(options.label or {}) do
    local name, value = given:match("^(%a[%w_]*)=(.*)")
    if not name or names[name] then
      refuse(("--label takes NAME=VALUE, with each name once, not `%s`"):format(encode.printable(given)))
    end
    labels[i], names[name] = label(name, value), true
  end
  return labels, names
end

---@param labels string[]
---@return string
local function braced(labels)
  return labels[1] and "{" .. table.concat(labels, ",") .. "} " or " "
end

---The columns that label a row: its keys or, for kept records, their texts and ids.
---@param item table
---@return table[]
local function label_columns(item)
  local keys, texts = {}, {}
  for _, column in ipairs(item.columns) do
    keys[#keys + 1] = column.key and column or nil
  end
  for _, column in ipairs(#keys == 0 and #item.rows > 0 and item.columns or {}) do
    local is_text = column.unit == "id"
    for _, row in ipairs(item.rows) do
      is_text = is_text or type(row[column.name]) == "string"
    end
    texts[#texts + 1] = is_text and column or nil
  end
  return keys[1] and keys or texts
end

---Each row's labels. Rows that Prometheus could not tell apart, such as those of a null and an empty key, are numbered.
---@param item table
---@param columns table[]
---@return string[]
local function row_labels(item, columns)
  local labels, taken = common_labels()
  local first, labellers, all, seen = #labels, {}, {}, {}
  for j, column in ipairs(columns) do
    local name = snake_case(column.name):gsub("^%d", "key_%0"):gsub("^$", "key")
    name = unique(RESERVED_LABELS[name] and name .. "_key" or name, taken)
    labellers[j] = remember(function(value)
      return label(name, value)
    end)
  end
  local repeat_name = unique("row", taken)
  for i, row in ipairs(item.rows) do
    for j = 1, #columns do
      labels[first + j] = labellers[j](row[columns[j].name])
    end
    local text = braced(labels)
    local count = (seen[text] or 0) + 1
    all[i], seen[text] = text, count
    if count > 1 then
      table.insert(labels, label(repeat_name, count))
      all[i] = braced(labels)
      table.remove(labels)
    end
  end
  return all
end

---@param write fun(...: string)
---@param taken table<string, boolean>
---@param group string
---@param column table
---@param samples table[] rows
---@param labels string[]
local function write_metric(write, taken, group, column, samples, labels)
  local name, scale = nil, (UNITS[column.unit] or {})[2] or 1
  for i, row in ipairs(samples) do
    local value = row[column.name]
    value = value == true and 1 or value == false and 0 or value
    if type(value) == "number" and value - value == 0 then
      if not name then
        name = unique(metric_name(group, column), taken)
        local help = encode.utf8(group .. ": " .. column.name):gsub("[\\\n]", ESCAPES)
        write("# HELP ", name, " ", help, "\n# TYPE ", name, " gauge\n")
      end
      write(name, labels[i], encode.value(value * scale, "plain"), "\n")
    end
  end
end

return output {
  about = "Prometheus gauges, as for node_exporter's textfile collector",
  extensions = "prom",
  tables_only = true,
  options = {
    metric_prefix = { value = "NAME", default = "moonsift", about = "what each metric's name starts with" },
    label = { type = "list", value = "NAME=VALUE", about = "a label for every sample" },
  },

  render = function(document, write)
    if not options.metric_prefix:find("^[%a_][%w_]*$") then
      refuse "--metric-prefix takes letters, digits and underscores"
    end
    local taken, common, failures = {}, { braced((common_labels())) }, 0
    for _, name in ipairs(COUNTS) do
      write_metric(write, taken, "input", { name = name }, { document.input }, common)
    end
    for _, item in ipairs(document.items) do
      failures = failures + (item.is == "failure" and 1 or 0)
      if item.is == "fact" then
        write_metric(write, taken, document.report, item, { { [item.name] = item.value } }, common)
      elseif item.is == "rows" and not item.repeats then
        local keys, is_key = label_columns(item), {}
        local labels = row_labels(item, keys)
        for _, column in ipairs(keys) do
          is_key[column] = true
        end
        for _, column in ipairs(item.columns) do
          write_metric(write, taken, item.name, column, is_key[column] and {} or item.rows, labels)
        end
      end
    end
    write_metric(write, taken, "checks", { name = "failed" }, { { failed = failures } }, common)
  end,
}
