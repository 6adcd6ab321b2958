-- Extends the leader's lease, and deletes a bounded number of expired records.
--
-- Arguments  lease, the most to delete of each kind, how long a worker's turn is kept
-- Answer     whether more may be left

local duration, limit, workerMemory = unpacked(ARGV[4])
call('HSET', K.h_meta, 'lead_until', digits(now + duration))

local more = false

-- expire removes members whose time has come, and gives them.
local function expire(key)
  local members = call('ZRANGEBYSCORE', key, '-inf', digits(now), 'LIMIT', '0', digits(limit))
  if #members > 0 then call('ZREMRANGEBYRANK', key, '0', digits(#members - 1)) end
  more = more or #members == limit
  return members
end

expire(K.z_seen)
expire(K.z_task_seen)
for _, key in ipairs(expire(K.z_lasting)) do call('HDEL', K.h_lasting, key) end
for _, name in ipairs(expire(K.z_hosts)) do
  if call('HEXISTS', K.h_lanes, name) == 1 then
    call('ZADD', K.z_hosts, digits(now + HOST_MEMORY), name)
  else
    call('HDEL', K.h_hosts, name)
  end
end

-- Notes and workers are few, so a sample keeps up. Their records begin with a time, or 0.
local function sweep(key, before)
  local sample = call('HRANDFIELD', key, '100', 'WITHVALUES')
  for i = 1, #sample, 2 do
    local _, time = cmsgpack.unpack_one(sample[i + 1])
    if time > 0 and time <= before then call('HDEL', key, sample[i]) end
  end
end

sweep(K.h_notes, now)
sweep(K.h_workers, now - workerMemory)
return {more}
