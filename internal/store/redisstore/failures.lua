-- Lists failures.
--
-- Arguments  the id to start after, as a number; limit; whether the newest comes first
-- Answer     for each: id, kind, task, reason, message, permanent, detail

local after, limit, newestFirst = unpacked(ARGV[4])
local range, from, to = 'ZRANGEBYSCORE', '(' .. digits(after), '+inf'
if newestFirst then range, from, to = 'ZREVRANGEBYSCORE', to, from end
local list = {}
for _, id in ipairs(call(range, K.z_failed_requests, from, to, 'LIMIT', '0', digits(limit))) do
  local kind, taskName, reason, message, permanent, detail = unpacked(call('HGET', K.h_failures, id))
  push(list, id, kind, taskName, reason, message, permanent, detail)
end
return list
