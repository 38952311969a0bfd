---@meta
-- The words of rules, for editors that use lua-language-server. docs/rule-api.md explains them.

---@alias RuleTypeName
---| "text" # the default
---| "escaped" # text with backslash escapes
---| "int"
---| "id" # a whole number that is shown without separators
---| "number"
---| "percent" # 0 to 100
---| "ratio" # 0 to 1
---| "bool"
---| "size" # 1.5 GiB, 400M or bytes
---| "duration" # 1m30s, 250ms, [D-]H:M:S or seconds
---| "time" # the usual stamps; "time %d/%m/%Y" gives a layout
---| "any"

---@class RuleTypeTable
---@field [1] RuleTypeName|string
---@field unit? string|number what a bare number counts: "1K", "1ms"
---@field prefix? "binary"|"decimal"|"by-case"
---@field decimal_comma? boolean
---@field layout? string as for strptime
---@field null? string|string[] spellings that give `default`
---@field default? any

---@alias RuleType RuleTypeName|RuleTypeTable|string
---@alias RuleUnit "bytes"|"kibibytes"|"seconds"|"time"|"percent"|"ratio"|"id"|string

---An expression in a string, or a function whose parameters name the fields that it reads.
---@alias RuleField string|function|table

---@class RuleOption
---@field about? string
---@field type? RuleTypeName|"flag"|"list"|"input"|"output"|string
---@field value? string the value's name in the help
---@field default? any
---@field choices? string[]

---@class RuleExample
---@field [1] string|string[] the input
---@field [2]? table a format's first record, or a list of its first records
---@field from? string the kind of those
---@field name? string|string[] the input's file name
---@field options? table<string, any>
---@field format? string
---@field report? string
---@field facts? table<string, any>
---@field tables? table<string, table[]> the first rows of each
---@field text? string part of the output

---@class RuleTable
---@field from? string|string[] kinds of record; "*" for all
---@field where? string|string[]
---@field by? string|string[] the keys
---@field show? string|string[] aggregates: "count, sum(a) as total, p95(b)"
---@field keep? boolean|string|string[] keeps records in place of aggregates
---@field having? string a filter on the finished rows
---@field sort? string|boolean "column" or "column asc"; false sorts by key
---@field limit? integer
---@field most? integer with more rows than this, the table is empty and `overflowed`
---@field optional? string fields that are null where a format lacks them
---@field unfiltered? boolean --where, --since and --until do not apply
---@field stream? boolean

---@class RuleTop: RuleTable
---@field brief? string the columns that people see without --verbose
---@field notable? string the columns that count for `notable`
---@field tables? table<string, RuleTable>
---@field head? fun(tables: table, rows: table, ...): table the items to show above the rows

---@class RuleInput a cursor over a file's bytes
---@field take fun(self: RuleInput, count: integer): string exactly that many bytes
---@field unpack fun(self: RuleInput, layout: string): ... as string.unpack
---@field read fun(self: RuleInput, count?: integer): string fewer at the end; with no count, all the rest
---@field read_until fun(self: RuleInput, byte: string, most: integer): string?
---@field peek fun(self: RuleInput, count: integer): string
---@field skip fun(self: RuleInput, count: integer)
---@field position fun(self: RuleInput): integer
---@field inflate fun(self: RuleInput, length: integer): RuleInput

---@class RuleFileInfo
---@field path string
---@field size? integer
---@field modified? integer
---@field compression? string
---@field tail? string the last 4 KiB of a long file that is not compressed
---@field [string] any

---@class RuleFormat
---@field [integer] table lines, blocks and kinds
---@field about? string one line for the help
---@field top? RuleTop the table that a plain run shows
---@field examples? RuleExample[]
---@field every_line? boolean a line that no pattern takes has failed
---@field report? string the default report
---@field main? string the main kind
---@field hint? string what to say when the input has no records
---@field fields? table<string, RuleField> for every line
---@field types? table<string, RuleType> for every line
---@field time? string|function a record's time
---@field in_order? boolean the log is only ever appended to
---@field plain_text? boolean no-break spaces are read as spaces, and colour codes are dropped
---@field starts? string|RulePattern|(string|RulePattern)[] groups lines into blocks
---@field ends? string|RulePattern|(string|RulePattern)[]
---@field extends? string a format whose lines and keys this one inherits
---@field options? table<string, RuleOption>
---@field functions? table<string, function> for expressions
---@field detect? fun(head: string, file: RuleFileInfo|table): any true is yes, false is no, nil leaves it to the patterns
---@field general? boolean it loses to any other format that fits
---@field fallback? boolean it reads text that nothing fits
---@field skip? fun(paths: string[]): table<string, string>?
---@field header? fun(head: string, file: RuleFileInfo|table): table
---@field layout? fun(header: any): table
---@field state? "file"|"run"|function how long `self` lasts
---@field start? fun(file: RuleFileInfo|table, kinds: table<string, boolean>): table
---@field read? fun(self: any, input: RuleInput, file: RuleFileInfo|table)
---@field finish? fun(self: any)
---@field binary? boolean the file has no lines

---@class RuleReport
---@field about? string
---@field tables table<string, RuleTable>|fun(context: table): table<string, RuleTable>
---@field build? fun(tables: table<string, any>, context: table): table a list of facts, rows and notes
---@field write? fun(tables: table<string, any>, write: fun(...), context: table): table? writes its own bytes
---@field over? string the kinds that it needs, where `tables` is a function
---@field format? string the one format that it is for
---@field compares? boolean it takes two inputs
---@field examples? RuleExample[]
---@field options? table<string, RuleOption>
---@field functions? table<string, function>
---@field stream? table
---@field arguments? fun(list: string[], head: fun(index: integer): string?): table makes it a drop-in
---@field usage? string

---@class RuleOutput
---@field about? string
---@field render fun(document: table, write: fun(...: string), terminal: table)
---@field extensions? string those of -w FILE that pick it
---@field limit? integer the rows of a table that it shows by default
---@field tables_only? boolean notes go to standard error
---@field stream? table
---@field examples? RuleExample[]
---@field options? table<string, RuleOption>

---@class RuleLine
---@field [integer] any a kind, patterns, splits and a function
---@field types? table<string, RuleType>
---@field fields? table<string, RuleField> more fields
---@field when? string|function must also be true for it to match
---@field into? string a table in the state, to which its fields that are not null are copied
---@field latest? boolean it only keeps each capture's last value, so lines may be skipped
---@field null? string|string[] texts that mean null
---@field number? string an expression for an untyped `_value` where a number is wanted

---@class RuleBlock: RuleLine
---@field starts? string|RulePattern
---@field ends? string|RulePattern

---How to read a log.
---@param rule RuleFormat
---@return table
function format(rule) end

---Tables over kinds of record, and what to show of them.
---@param rule RuleReport
---@return table
function report(rule) end

---Turns any report into bytes.
---@param rule RuleOutput
---@return table
function output(rule) end

---`line { "slow", "{time:time} {op} took {took:duration}" }`
---@param declaration RuleLine
---@return table
function line(declaration) end

---`block { "job", starts = "Job {id}", " wall: {wall:duration}" }`
---@param declaration RuleBlock
---@return table
function block(declaration) end

---`split { "request", "{method} {target}" }` takes a field apart with the first pattern that matches.
---@param declaration { [integer]: any, lines?: "first"|"last" }
---@return table
function split(declaration) end

---`kind { "job", "id, wall_s:duration" }` lists a kind's fields.
---@param declaration { [integer]: string, fields?: table, types?: table<string, RuleType>, time?: string }
---@return table
function kind(declaration) end

---Promises that a field's function depends on its arguments alone, so that its results are remembered.
---@param compute function
---@return table
function pure(compute) end

---@class RulePattern
---@field match fun(self: RulePattern, text: string?): table?, any the fields, converted; nil if it does not match
---@field split fun(self: RulePattern, text: string): table? the fields as written

---`{name}` runs to the next literal text, `{name:type}` converts, and `{}` skips.
---@param source string
---@return RulePattern
function template(source) end

---PCRE2 over bytes. Its named groups are fields.
---@param source string
---@return RulePattern
function regex(source) end

---@param style? { any_case?: boolean }
---@return RulePattern
function json_fields(style) end

---@class RulePairs
---@field separator? string by default a run of blanks
---@field assign? string by default =
---@field quotes? "json"|"plain"
---@field any_case? boolean
---@field lone_keys? boolean a key alone has empty text
---@field numbers? boolean `match` gives decimal numbers as numbers

---@param style RulePairs
---@return RulePattern
function key_values(style) end

---@class RuleColumns
---@field separator? string by default a comma
---@field columns? (string|false)[]
---@field quote? string
---@field escapes? boolean
---@field least? integer
---@field most? integer
---@field any_case? boolean

---@param style RuleColumns
---@return RulePattern
function delimited(style) end

---Yields a record of a kind whose fields are listed.
---@param kind string
---@param record any a table of fields, or a Spool
---@param by? string
---@param describe? fun(...): table
function emit(kind, record, by, describe) end

---Counts the current line or block as failed.
---@param why string
---@param sample? string
---@param line? integer of the block, if only that one has failed
function fail(why, sample, line) end

---Equal messages are counted together, so values go in `sample`.
---@param message string
---@param sample? string|number
function warn(message, sample) end

---A warning that also makes the run incomplete.
---@param message string
---@param sample? string|number
function damaged(message, sample) end

---Gives up on the file that is being read or, elsewhere, on the run.
---@param message string
---@return any
function refuse(message) end

---@class RuleFact
---@field [1] string its name
---@field [2]? any its value
---@field label? string for people
---@field unit? RuleUnit
---@field detail? boolean people see it only with --verbose
---@field estimated? boolean

---@param item RuleFact
---@return table
function fact(item) end

---@class RuleRows
---@field [1] string its name
---@field [2] table the rows
---@field title? string
---@field columns? string|table "a, b:size", or tables of name, label, unit, key and detail
---@field brief? string the columns that people see without --verbose
---@field detail? boolean
---@field sort? string
---@field total? integer
---@field whole? boolean it is not cut to 20 rows
---@field chart? table|boolean "bars", "histogram", "stacked", "series" or "heat", and its columns

---@param item RuleRows
---@return table
function rows(item) end

---@param text string|table with `estimates = true`, it replaces the usual note on estimates
---@return table
function note(text) end

---A note that makes the status 1.
---@param text string|string[]
---@return table
function failure(text) end

---`file { option, text }` replaces the file that an option of type `output` names.
---@param item string[]
---@return table
function file(item) end

---@param type RuleType
---@param value any
---@return any value
---@return boolean converted
function convert(type, value) end

---strftime, in that zone or the run's.
---@param layout string
---@param time number
---@param zone? string
---@return string text
---@return integer offset from UTC
function date(layout, time, zone) end

---Marks a table as a list; an empty table is otherwise a map.
---@param items? table
---@return table
function list(items) end

---@param map table
---@return string[]
function sorted_keys(map) end

---An empty table with room for this many items and keys.
---@param items integer
---@param keys? integer
---@return table
function new_table(items, keys) end

---"; did you mean ...?", to add to a message.
---@param name string
---@param names string[]
---@return string
function suggest(name, names) end

---The text of a shipped file in rules/lib.
---@param name string
---@return string
function asset(name) end

---@class RuleAnalysis
---@field rows table[] of the main table
---@field tables table<string, table[]>
---@field facts table<string, any>
---@field notes string[]
---@field input table<string, any> the counts
---@field format? string
---@field text? string what a drop-in wrote

---Only in `moonsift run`: `analyze { "access.log", by = "client" }`.
---@param request table inputs, `report`, and options by name
---@return RuleAnalysis
function analyze(request) end

---Only in `moonsift run`: a table over the script's own records.
---@param records table[]|fun(): table?
---@param spec { by?: string, show?: string, where?: string, sort?: string, limit?: integer, types?: table }
---@return table[]
function aggregate(records, spec) end

---Only in `moonsift run`.
---@param path string
---@return string? text
---@return string? problem
function read_file(path) end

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

---One gzip member. Several in a row make a valid file.
---@param text string
---@return string
function encode.gzip(text) end

---Those that an embedding program has defined, by name.
---@type table<string, function>
host_functions = {}
