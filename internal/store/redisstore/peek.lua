-- Reads the oldest entries of the outbox.
--
-- Arguments  the most entries, the bytes after which to stop
-- Answer     for each: task, handle, and then the stored output or {failed, permanent, error, row, updates...}

local limit, maxBytes = unpacked(ARGV[4])
local entries, bytes = {}, 0
if limit <= 0 then return entries end

local function taskEnd(k)
  local failed = k.failures > 0
  local fields = {failed, failed and k.failures == k.permanent, k.firstError, k.row}
  for n = 1, k.updates do fields[4 + n] = call('HGET', K.h_updates, k.id .. digits(n)) end
  return fields
end

local handles, pages, ended = call('ZRANGE', K.z_outbox, '0', digits(limit - 1)), {}, {}
for i = 1, #handles do
  if bytes > maxBytes then break end
  local size, isEnd, taskName = readHandle(handles[i])
  bytes = bytes + size
  entries[3 * i - 2], entries[3 * i - 1], entries[3 * i] = taskName, handles[i], isEnd
  if isEnd then ended[#ended + 1] = taskName else pages[#pages + 1] = handles[i] end
end

loadTasks(ended)
local outputs, n = readAll(K.h_outbox, pages), 0
for i = 3, #entries, 3 do
  if entries[i] then
    entries[i] = taskEnd(task(entries[i - 2]))
  else
    n = n + 1
    entries[i] = outputs[n]
  end
end
return entries
