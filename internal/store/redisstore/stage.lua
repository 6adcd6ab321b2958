-- Keeps one piece of a lease's children out of sight until the lease commits.
-- Any other end of the lease deletes it.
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
