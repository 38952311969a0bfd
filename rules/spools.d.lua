---@meta
-- Types for spools, which docs/binary-formats.md describes.

---@class Spool
---@operator len: integer
---@field get fun(self: Spool, position: integer): table
---@field add fun(self: Spool, record: table)
---@field copy fun(self: Spool): Spool
---@field take fun(self: Spool, other: Spool): Spool
---@field repack fun(self: Spool, layout: string, fields?: table<string, string>): Spool
---@field bytes fun(self: Spool): string
---@field sort fun(self: Spool, fields: string): Spool
---@field group fun(self: Spool, fields: string): Spool[]
---@field mark fun(self: Spool, flag: string, keys: string, order?: string)
---@field pair fun(self: Spool, how: table): Spool
---@field nest fun(self: Spool, key: string): Spool, integer
---@field locate fun(self: Spool, moment: string, intervals: Spool, fields: table<string, string>)
---@field close fun(self: Spool)

---@class Spools
---@field new fun(layout: string, expected_bytes?: integer): Spool
---@field merge fun(list: Spool[], field: string): Spool
---@field pair fun(list: Spool[], field: string, how: table): Spool, Spool
---@field read fun(input: any, spool: Spool, order?: string, count?: integer): integer, string
---@field read_tagged fun(input: any, cases: table<string, Spool>, order?: string, pending?: string): string
spools = {}
