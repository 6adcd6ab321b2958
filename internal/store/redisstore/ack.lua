-- Removes entries from the outbox, and records the results of writing them to the sinks.
--
-- Arguments  counts, handles, lasting marks {key, ttl...},
--            rejections, each {task, failure, the item as a part of a page}

local counts, handles, marks, rejections = unpacked(ARGV[4])

local applies, ended = #handles == 0, {}
for _, handle in ipairs(handles) do
  local removed, taskName = removeEntry(handle)
  applies = applies or removed
  if taskName then ended[#ended + 1] = taskName end
end
if not applies then return {} end

count('c', counts)
for i = 1, #marks, 2 do
  local key, ttl = marks[i], marks[i + 1]
  call('HSET', K.h_lasting, key, runNumber)
  if ttl > 0 then call('ZADD', K.z_lasting, digits(now + ttl), key) else call('ZREM', K.z_lasting, key) end
end
for _, r in ipairs(rejections) do addFailure('item', r[1], r[2], r[3]) end
for _, name in ipairs(ended) do
  local k = task(name)
  k.ending = ''
  if k.failures == 0 then forgetTask(k) end
end
saveTasks()
saveTotals()
return {}
