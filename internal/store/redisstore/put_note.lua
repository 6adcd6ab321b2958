-- Writes or deletes a note.
--
-- Arguments  name, value (false deletes), ttl, and perhaps the value that it
--            must hold now (false: it must be absent)
-- Answer     whether the note now holds the value

local name, value, ttl, old = unpacked(ARGV[4])
if old ~= nil then
  local current, record = false, call('HGET', K.h_notes, name)
  if record then
    local expires, held = unpacked(record)
    current = (expires == 0 or expires > now) and held
  end
  if current ~= old then return {current == value} end
end
if value then
  if not exists then call('HSET', K.h_meta, 'format', FORMAT) end
  call('HSET', K.h_notes, name, pack(ttl > 0 and now + ttl or 0, value))
else
  call('HDEL', K.h_notes, name)
end
return {true}
