-- Reads the oldest entries of the outbox.
--
-- Arguments  the most entries, the bytes after which to stop
-- Answer     for each: handle, task, whether it ends the task, and then the
--            stored output or {failed, permanent, error, row, updates...}

local limit, maxBytes = unpacked(ARGV[4])
local entries, bytes = {}, 0
if limit <= 0 then return entries end

local function taskEnd(k)
  local failed = k.failures > 0
  local fields = {failed, failed and k.failures == k.permanent, k.firstError, k.row}
  for n = 1, k.updates do fields[4 + n] = call('HGET', K.h_updates, k.id .. digits(n)) end
  return fields
end

for _, handle in ipairs(call('ZRANGE', K.z_outbox, '0', digits(limit - 1))) do
  if bytes > maxBytes then break end
  local size, isEnd, taskName = readHandle(handle)
  bytes = bytes + size
  push(entries, handle, taskName, isEnd, isEnd and taskEnd(task(taskName)) or call('HGET', K.h_outbox, handle))
end
return entries
