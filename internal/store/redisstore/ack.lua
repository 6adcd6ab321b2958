-- Removes entries from the outbox, and records the results of writing them to the sinks.
--
-- Arguments  counts, entries (see removeEntries), rejections, each {task, failure, the item as a part of a page},
--            keys to forget, lasting marks {key, ttl, state, value...}, changes {key, state, value...}, trail,
--            sightings {key, value...}

local counts, entries, rejections, forget, marks, changes, trail, sightings = unpacked(ARGV[4])

local removed, ended = removeEntries(entries)
if #entries > 0 and not removed then return {} end

count('c', counts)
for _, key in ipairs(forget) do
  call('HDEL', K.h_lasting, key)
  call('ZREM', K.z_lasting, key)
end
for i = 1, #marks, 4 do
  local key, ttl = marks[i], marks[i + 1]
  write('HSET', K.h_lasting, key, lastingRecord(runNumber, marks[i + 2], marks[i + 3]))
  if ttl > 0 then write('ZADD', K.z_lasting, digits(now + ttl), key) else write('ZREM', K.z_lasting, key) end
end
for i = 1, #changes, 3 do
  local run, _, value = lasting(changes[i])
  if changes[i + 2] ~= '' then value = changes[i + 2] end
  if run then call('HSET', K.h_lasting, changes[i], lastingRecord(run, changes[i + 1], value)) end
end
if trail ~= '' then call('RPUSH', K.l_trail, trail) end
for i = 1, #sightings, 2 do
  local key, value = sightings[i], sightings[i + 1]
  if value == '' then
    write('HDEL', K.h_sightings, key)
    write('ZREM', K.z_sightings, key)
  else
    write('HSET', K.h_sightings, key, value)
    write('ZADD', K.z_sightings, '0', key)
  end
end
for _, r in ipairs(rejections) do addFailure('item', r[1], r[2], r[3]) end
loadTasks(ended)
for _, name in ipairs(ended) do
  local k = task(name)
  k.ending = ''
  if k.failures == 0 then forgetTask(k) end
end
saveTasks()
saveTotals()
return {}
