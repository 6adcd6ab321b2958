-- The start of every script. It checks the format, the leader and who owns the keys, before anything is written.
--
-- KEYS     the layout in keys.go, as K
-- ARGV[1]  a random text, fresh at each call
-- ARGV[2]  the caller's leader token, or '' if the caller need not lead
-- ARGV[3]  the time, or 0 for the server's
-- ARGV[4]  the script's own arguments, as MessagePack
--
-- Times and durations are in microseconds. Records are MessagePack too.

local redisCall, pack, unpacked = redis.call, cmsgpack.pack, cmsgpack.unpack
local format, min, max, floor = string.format, math.min, math.max, math.floor
local nonce = ARGV[1]

-- A call costs Redis more than most commands do, so writes to a key are gathered into one command.
-- It is sent before any other command on that key, or by saveTotals. BATCH stays within Lua's stack.
local BATCH = 4000
local gathered, lengths = {}, {}

local function flush(key)
  local command = gathered[key]
  if not command then return end
  gathered[key] = nil
  redisCall(unpack(command))
end

-- write is call for a command that takes any number of members, or of pairs, and whose answer is not needed.
local function write(name, key, a, b)
  local command, n = gathered[key], lengths[key]
  if not command or command[1] ~= name or n >= BATCH then
    flush(key)
    command, n = {name, key}, 2
    gathered[key] = command
  end
  command[n + 1] = a
  if b then command[n + 2] = b end
  lengths[key] = b and n + 2 or n + 1
end

-- call sees what write has gathered only for its first key.
local function call(name, key, ...)
  if gathered[key] then flush(key) end
  return redisCall(name, key, ...)
end

-- readAll gives the values of some fields of a hash, with false for each that is missing.
local function readAll(key, fields)
  local values = #fields > 0 and call('HMGET', key, unpack(fields, 1, min(#fields, BATCH))) or {}
  for from = BATCH, #fields - 1, BATCH do
    for i, value in ipairs(call('HMGET', key, unpack(fields, from + 1, min(#fields, from + BATCH)))) do values[from + i] = value end
  end
  return values
end

local now = tonumber(ARGV[3])
if now == 0 then
  local time = redisCall('TIME')
  now = time[1] * 1e6 + time[2]
end

local meta = redis.pcall('HMGET', K.h_meta, 'format', 'lead', 'serial', 'turn', 'outbox_bytes', 'runs', 'limits', 'seen_reset')
if meta.err then
  return redis.error_reply(string.find(meta.err, 'WRONGTYPE') and 'FOREIGN ' .. K.h_meta or meta.err)
end
local exists = meta[1] ~= false
if exists and (tonumber(meta[1]) or math.huge) > tonumber(FORMAT) then
  return redis.error_reply('FORMAT ' .. meta[1])
end
if ARGV[2] ~= '' and ARGV[2] ~= meta[2] then
  return redis.error_reply('DEPOSED by another or by a wipe')
end
if not exists then
  for _, key in ipairs(KEYS) do
    if call('EXISTS', key) == 1 then return redis.error_reply('FOREIGN ' .. key) end
  end
end
-- feapder uses these two key names too. Each member that we add has a record in a hash, so unequal sizes reveal its data.
if redis.pcall('ZCARD', K.z_requests) ~= call('HLEN', K.h_requests) then
  return redis.error_reply('FOREIGN ' .. K.z_requests)
end
if redis.pcall('ZCARD', K.z_failed_requests) ~= call('HLEN', K.h_failures) then
  return redis.error_reply('FOREIGN ' .. K.z_failed_requests)
end

local serial, turn, outboxBytes = tonumber(meta[3]) or 0, tonumber(meta[4]) or 0, tonumber(meta[5]) or 0
local runNumber, storedLimits, seenReset = meta[6] or '0', meta[7], meta[8] or ''
local tallies = {}

-- digits writes a whole number exactly, which tostring does not.
local function digits(n) return format('%d', n) end

-- memo gives a table that computes each entry when it is first read.
local function memo(compute)
  return setmetatable({}, {__index = function(known, key)
    known[key] = compute(key)
    return known[key]
  end})
end

-- pack makes a string of each argument, which is slow. So the records that every page needs are joined
-- from parts: packed[value] for a value that repeats, and header[#text] .. text for any other text.
local packed = memo(pack)
local header = memo(function(length)
  if length < 32 then return string.char(0xa0 + length) end
  return length < 256 and string.char(0xd9, length) or struct.pack('>BI4', 0xdb, length)
end)
local digitsOf = memo(digits)

-- Ids have one width, so that they sort by age.
local function newID()
  serial = serial + 1
  return format('%012x', serial)
end

local function push(list, ...)
  local n, values = #list, {...}
  for i = 1, #values do list[n + i] = values[i] end
end

local function tally(field, n) tallies[field] = (tallies[field] or 0) + n end

-- count adds {name, n, name, n...} to the tallies of one kind, once or a number of times.
local function count(kind, counts, times)
  for i = 1, #counts, 2 do tally(kind .. counts[i], counts[i + 1] * (times or 1)) end
end

local function addTo(key, field, n)
  if n ~= 0 and call('HINCRBY', key, field, digits(n)) == 0 then call('HDEL', key, field) end
end

local function saveTotals()
  for key in pairs(gathered) do flush(key) end
  for field, n in pairs(tallies) do addTo(K.h_tallies, field, n) end
  call('HSET', K.h_meta, 'serial', digits(serial), 'turn', digits(turn), 'outbox_bytes', digits(outboxBytes))
end

