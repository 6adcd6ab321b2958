-- Takes the lead, unless another holds it.
--
-- Arguments  token, lease
-- Answer     whether the token leads

local token, duration = unpacked(ARGV[4])
if meta[2] and meta[2] ~= token and tonumber(call('HGET', K.h_meta, 'lead_until')) > now then return {false} end
call('HSET', K.h_meta, 'format', FORMAT, 'lead', token, 'lead_until', digits(now + duration))
return {true}
