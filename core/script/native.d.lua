---@meta native
-- What the C core gives to the core's own Lua. The comment at each C function says more.

---@class NativeSplitter
---@field split fun(self: NativeSplitter, text: string, keys: table): table?, string?, integer?
---@field entries fun(self: NativeSplitter, text: string, fold?: boolean, numbers?: boolean): table?, any, integer?
---@field seen fun(self: NativeSplitter, index: integer): boolean

---@class NativeType
---@field convert fun(self: NativeType, value: any): any, boolean
---@field spelling fun(self: NativeType, text: string, position?: integer): integer

---@class NativePlan
---@field lines fun(self: NativePlan): integer[]

---@class Outlet
---@field write fun(self: Outlet, text: string|Spool)
---@field writer fun(self: Outlet): fun(...: string|Spool) gathers texts, until there are many or `write` is called
---@field close fun(self: Outlet)

---@class Job
---@field [string] function see job.c

---@class Native
---@field version string
---@field libraries string
---@field no_threads boolean
---@field no_site_rules boolean
---@field null lightuserdata
---@field list_metatable table
---@field [string] function
local native = {}

native.new_spool, native.merge_spools = spools.new, spools.merge
native.read_spool, native.read_tagged = spools.read, spools.read_tagged

---@param route integer
---@param spool Spool
---@param by? string
---@param describe? function
function native.emit_spool(route, spool, by, describe) end

return native
