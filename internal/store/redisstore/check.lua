-- Checks that each key has its type, so that no later script stops halfway.

local types = {h = 'hash', l = 'list', s = 'set', z = 'zset'}
for suffix, key in pairs(K) do
  local found = call('TYPE', key).ok
  if found ~= 'none' and found ~= types[string.sub(suffix, 1, 1)] then
    return redis.error_reply('FOREIGN ' .. key)
  end
end
return {}
