---@meta
-- The words of rules, for editors that use lua-language-server. docs/rule-api.md explains them.

---@param rule table
---@return table
function format(rule) end

---@param rule table
---@return table
function report(rule) end

---@param rule table
---@return table
function output(rule) end

---@param declaration table
---@return table
function line(declaration) end

---@param declaration table
---@return table
function block(declaration) end

---@param declaration table
---@return table
function split(declaration) end

---@param declaration table
---@return table
function kind(declaration) end

---@param compute function
---@return table
function pure(compute) end

---@class RulePattern
---@field match fun(self: RulePattern, text: string?): table?, string?

---@param source string
---@return RulePattern
function template(source) end

---@param source string
---@return RulePattern
function regex(source) end

---@param style? table
---@return RulePattern
function json_fields(style) end

---@param style table
---@return RulePattern
function key_values(style) end

---@param style table
---@return RulePattern
function delimited(style) end

---@param kind string
---@param record any a table of fields, or a Spool
---@param by? string
---@param describe? fun(...): table
function emit(kind, record, by, describe) end

---@param why string
---@param sample? string
---@param line? integer of the block, if only that one has failed
function fail(why, sample, line) end

---@param message string
---@param sample? string|number
function warn(message, sample) end

---@param message string
---@param sample? string|number
function damaged(message, sample) end

---@param message string
---@return any
function refuse(message) end

---@param item table
---@return table
function fact(item) end

---@param item table
---@return table
function rows(item) end

---@param text string|string[]
---@return table
function note(text) end

---@param text string|string[]
---@return table
function failure(text) end

---@param item table
---@return table
function file(item) end

---@param type string|table
---@param value any
---@return any value
---@return boolean converted
function convert(type, value) end

---@param layout string
---@param time number
---@param zone? string
---@return string text
---@return integer offset
function date(layout, time, zone) end

---@param items? table
---@return table
function list(items) end

---@param map table
---@return string[]
function sorted_keys(map) end

---@param name string
---@param names string[]
---@return string
function suggest(name, names) end

---@param name string
---@return string
function asset(name) end

---@type lightuserdata
null = nil

---@type table<string, any>
options = {}

json = {}

---@param text string
---@return any value
---@return string? problem
---@return integer? position
function json.decode(text) end

---@param value any
---@return string
function json.encode(value) end

encode = {}

---@param value any
---@param style? "json"|"csv"|"plain"
---@return string
function encode.value(value, style) end

---@param row table
---@param names string[]
---@param pieces string[]
---@param style "json"|"csv"|"plain"
---@return string
function encode.row(row, names, pieces, style) end

---@param text string
---@return string
function encode.printable(text) end

---@param text string
---@return string
function encode.utf8(text) end

---@param code integer
---@return integer
function encode.character_width(code) end
