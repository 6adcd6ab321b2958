-- The start of every script. It checks the format, the leader and who owns the keys, before anything is written.
--
-- KEYS     the layout in keys.go, as K
-- ARGV[1]  a random text, fresh at each call
-- ARGV[2]  the caller's leader token, or '' if the caller need not lead
-- ARGV[3]  the time, or 0 for the server's
-- ARGV[4]  the script's own arguments, as MessagePack
--
-- Times and durations are in microseconds. Records are MessagePack too.

local call, pack, unpacked = redis.call, cmsgpack.pack, cmsgpack.unpack
local nonce = ARGV[1]

local now = tonumber(ARGV[3])
if now == 0 then
  local time = call('TIME')
  now = time[1] * 1e6 + time[2]
end

local meta = redis.pcall('HMGET', K.h_meta, 'format', 'lead', 'serial', 'turn', 'outbox_bytes', 'runs')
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
local runNumber = meta[6] or '0'
local tallies = {}

-- digits writes a whole number exactly, which tostring does not.
local function digits(n) return string.format('%d', n) end

-- Ids have one width, so that they sort by age.
local function newID()
  serial = serial + 1
  return string.format('%012x', serial)
end

local function push(list, ...)
  local n, values = #list, {...}
  for i = 1, #values do list[n + i] = values[i] end
end

local function tally(field, n) tallies[field] = (tallies[field] or 0) + n end

-- count adds {name, n, name, n...} to the tallies of one kind.
local function count(kind, counts)
  for i = 1, #counts, 2 do tally(kind .. counts[i], counts[i + 1]) end
end

local function addTo(key, field, n)
  if n ~= 0 and call('HINCRBY', key, field, digits(n)) == 0 then call('HDEL', key, field) end
end

local function saveTotals()
  for field, n in pairs(tallies) do addTo(K.h_tallies, field, n) end
  call('HSET', K.h_meta, 'serial', digits(serial), 'turn', digits(turn), 'outbox_bytes', digits(outboxBytes))
end

