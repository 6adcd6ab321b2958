-- Reads the first sightings between two keys.
--
-- Arguments  after, before, the most sightings, the bytes after which to stop
-- Answer     for each: key, value

local after, before, limit, maxBytes = unpacked(ARGV[4])
local found, bytes = {}, 0
for i, key in ipairs(call('ZRANGE', K.z_sightings, '(' .. after, '(' .. before, 'BYLEX', 'LIMIT', '0', digits(limit))) do
  if bytes > maxBytes then break end
  local value = call('HGET', K.h_sightings, key)
  found[2 * i - 1], found[2 * i], bytes = key, value, bytes + #value
end
return found
