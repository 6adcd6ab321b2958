-- Lists failures.
--
-- Arguments  the id to start after, as a number; limit
-- Answer     for each: id, kind, task, reason, message, permanent, detail

local after, limit = unpacked(ARGV[4])
local list = {}
for _, id in ipairs(call('ZRANGEBYSCORE', K.z_failed_requests, '(' .. digits(after), '+inf', 'LIMIT', '0', digits(limit))) do
  local kind, taskName, reason, message, permanent, detail = unpacked(call('HGET', K.h_failures, id))
  push(list, id, kind, taskName, reason, message, permanent, detail)
end
return list
