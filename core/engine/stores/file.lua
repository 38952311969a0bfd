-- A store's SQLite file: one description, the pieces that it lists, and a plain table for each of the report's.
local errors = require "script.errors"
local inputs = require "engine.inputs"
local native = require "native"

---@class StoreFile
---@field path string
---@field description Description
---@field private blame string
---@field private taken table<string, boolean> names of tables
---@field private database? table
---@field private replacement? table
local StoreFile = {}
StoreFile.__index = StoreFile

local VERSION, APPLICATION = 1, "sift"
local MOST_COLUMNS = 2000

function StoreFile:close()
  for _, part in ipairs { "database", "replacement" } do
    if self[part] then
      self[part]:close()
      self[part] = nil
    end
  end
end

StoreFile.__close = StoreFile.close

---The format version in a file's header, or nil if it is not a store's.
---@param path string
---@return integer? version
---@return string? problem why it cannot be opened
function StoreFile.version(path)
  local handle <close>, problem = native.hold(path)
  local header = handle and handle:text() or ""
  local ours = header:sub(1, 16) == "SQLite format 3\0" and header:sub(69, 72) == APPLICATION
  return ours and string.unpack(">I4", header, 61) or nil, not handle and problem or nil
end

---@param why string
function StoreFile:refuse(why)
  errors.raise(errors.INPUT, "%s: the store is damaged: %s", native.printable(self.path), why)
end

---@return table
function StoreFile:connection()
  self.database = self.database or native.database(self.path, native.printable(self.path) .. ": the store is damaged")
  return self.database
end

---Reads the description. The file stays open until `close`, and is opened again if a piece is wanted after that.
---@param path string
---@return StoreFile
function StoreFile.open(path)
  local version, problem = StoreFile.version(path)
  if not version then
    errors.raise(errors.INPUT, "%s: %s", native.printable(path), problem or "it is not a store, or is damaged")
  elseif version > VERSION then
    local layout = "%s: the store is of format version %d, and this moonsift reads up to %d; use a newer one"
    errors.raise(errors.INPUT, layout, native.printable(path), version, VERSION)
  end
  local self = setmetatable({ path = path }, StoreFile)
  local text, digest = self:connection():run("SELECT description, digest FROM moonsift")
  if not text or native.digest(text) ~= digest then
    self:refuse("its description does not match its checksum")
  end
  self.description = native.decode(text)
  local fault = require("engine.stores.description").fault(self.description)
  return fault and self:refuse("its description has a bad `" .. fault .. "`") or self
end

---@param digest string
---@return string
function StoreFile:piece(digest)
  local bytes = self:connection():run("SELECT bytes FROM moonsift_pieces WHERE digest = ?1", digest)
  if not bytes or native.digest(bytes) ~= digest then
    self:refuse("some rows do not match their checksum")
  end
  return bytes
end

---Refuses a path that holds something which a store must not replace, as the first log of `--save *.log` does.
---@param path string
function StoreFile.check_target(path)
  local status = path ~= "-" and native.stat(path)
  local replaceable = status and status.kind == "file" and (status.size == 0 or inputs.is_store(path, true))
  if path == "-" or status and not replaceable then
    errors.raise(errors.OUTPUT, "cannot write a store to %s: it exists and is not one", native.printable(path))
  end
end

---Begins a new file, which takes the path's place at `commit`.
---@param path string
---@param locked? boolean no other process is writing it
---@return StoreFile
function StoreFile.create(path, locked)
  local blame = "cannot write " .. native.printable(path)
  local replacement, problem = native.replace(path, locked)
  if not replacement then
    errors.raise(errors.OUTPUT, "%s: %s", blame, problem)
  end
  return setmetatable({ path = path, replacement = replacement, blame = blame, taken = {} }, StoreFile)
end

function StoreFile:begin()
  self.database = native.database(self.replacement, self.blame)
  self.taken = { moonsift = true, moonsift_pieces = true }
  for _, sql in ipairs {
    "PRAGMA journal_mode = OFF",
    "PRAGMA synchronous = OFF",
    "BEGIN",
    "PRAGMA application_id = " .. string.unpack(">I4", APPLICATION),
    "PRAGMA user_version = " .. VERSION,
    "CREATE TABLE moonsift(description TEXT, digest TEXT)",
    "CREATE TABLE moonsift_pieces(digest TEXT PRIMARY KEY, bytes BLOB)",
  } do
    self.database:run(sql)
  end
end

---@param bytes string
---@return string digest
function StoreFile:add_piece(bytes)
  local digest = native.digest(bytes)
  self.database:run("INSERT OR IGNORE INTO moonsift_pieces VALUES(?1, ?2)", digest, bytes)
  return digest
end

---A quoted name that differs from those taken in more than case, which SQL ignores.
---@param name string
---@param taken table<string, boolean>
---@return string
local function identifier(name, taken)
  name = native.valid_utf8(name):gsub("%z", ""):gsub("^[Ss][Qq][Ll][Ii][Tt][Ee]_", "_%0")
  while taken[name:lower()] do
    name = name .. "_"
  end
  taken[name:lower()] = true
  return '"' .. name:gsub('"', '""') .. '"'
end

---Adds the finished rows of one of a job's tables, for people to query.
---@param name string
---@param job Job
---@param index integer
---@param selection table from query.select_rows
function StoreFile:add_table(name, job, index, selection)
  local columns, taken = {}, {}
  selection.columns = table.move(selection.columns, 1, math.min(#selection.columns, MOST_COLUMNS), 1, {})
  for i in ipairs(selection.columns) do
    columns[i] = identifier(selection.names[i], taken)
  end
  if columns[1] then
    name = identifier(name, self.taken)
    self.database:run(("CREATE TABLE %s(%s)"):format(name, table.concat(columns, ", ")))
    job:tabulate(index, selection, self.database, ("INSERT INTO %s VALUES(%s)"):format(name, ("?"):rep(#columns, ",")))
  end
end

---@param description Description
function StoreFile:commit(description)
  local text = native.serialize(description)
  self.database:run("INSERT INTO moonsift VALUES(?1, CAST(?2 AS TEXT))", text, native.digest(text))
  self.database:run("COMMIT")
  self.database:close()
  local done, why = self.replacement:commit(true)
  if not done then
    errors.raise(errors.OUTPUT, "%s: %s", self.blame, why)
  end
end

return StoreFile
