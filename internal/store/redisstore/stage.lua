-- Stores one piece of a very long list of children. It is queued only if the lease
-- commits as done, and is deleted if the lease ends in any other way.
--
-- Arguments  id, token, the piece's number from 1, the piece
-- Answer     whether it was kept

local id, token, n, piece = unpacked(ARGV[4])
local record = call('HGET', K.h_leases, id)
if not record then return {false} end
local held, hostName, priority, parser, taskName, pieces = unpacked(record)
if held ~= token or n > pieces + 1 then return {false} end
call('HSET', K.h_staged, token .. ':' .. digits(n), piece)
call('HSET', K.h_leases, id, pack(token, hostName, priority, parser, taskName, math.max(n, pieces)))
return {true}
