-- Adds one step of start rows.
--
-- Arguments  step, position, the seeds' tasks, and their {row key, row, requests, failure...}
-- Answer     the number that were not duplicates

local step, position, taskNames, seeds = unpacked(ARGV[4])
local last = call('HMGET', K.h_meta, 'seed_step', 'seed_added')
if step == tonumber(last[1]) then return {tonumber(last[2])} end
if step ~= (tonumber(last[1]) or 0) + 1 then return redis.error_reply('DEPOSED by a gap in the seeding') end

local function seed(taskName, rowKey, row, requests, f)
  local k = task(taskName)
  if k and (k.open > 0 or k.ending ~= '') then return false end
  if rowKey and call('SADD', K.s_once, rowKey) == 0 then return false end
  if k then forgetTask(k) end
  if taskName ~= '' then k = newTask(taskName, newID(), 0, '', 0, 0, 0, '', row, '', false) end
  if f then addFailure('row', taskName, f) end
  enqueueNew(requests, k)
  endIfDone(k)
  return true
end

local added = 0
loadTasks(taskNames)
for i = 1, #taskNames do
  if seed(taskNames[i], unpack(seeds, 4 * i - 3, 4 * i)) then added = added + 1 end
end
call('HSET', K.h_meta, 'seed_step', digits(step), 'seed_added', digits(added), 'seed_position', position)
saveAll()
return {added}
