-- Lists unexpired notes, in no order.
--
-- Arguments  the prefix of their names
-- Answer     name, value...

local prefix, list = unpacked(ARGV[4]), {}
for _, name in ipairs(call('HKEYS', K.h_notes)) do
  if string.sub(name, 1, #prefix) == prefix then
    local expires, value = unpacked(call('HGET', K.h_notes, name))
    if expires == 0 or expires > now then push(list, name, value) end
  end
end
return list
