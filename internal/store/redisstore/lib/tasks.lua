-- The outbox, tasks and failures. A script keeps the tasks that it touches in
-- memory, and saveTasks writes each once.

-- Handles begin with their serial, so those of one script can share a score.
local entryScore

-- addEntry appends a stored output to the outbox or, if page is nil, the end of the task. The handle
-- that it returns says all that is needed to remove the entry: see readHandle in peek.go.
local function addEntry(taskName, page)
  local size = #taskName + (page and #page or 0)
  local handle = newID() .. nonce .. ':' .. digitsOf[size] .. (page and 'p' or 'e') .. taskName
  entryScore = entryScore or digits(serial)
  write('ZADD', K.z_outbox, entryScore, handle)
  if page then write('HSET', K.h_outbox, handle, page) end
  outboxBytes = outboxBytes + size
  return handle
end

-- removeEntries takes consecutive entries, as {handle, size, the task that it ends or false...}.
-- It says whether any was still there, and gives the tasks that those end.
local function removeEntries(entries)
  local removed, ended, last = false, {}, #entries / 3 - 1
  local areOldest = last >= 0 and call('ZRANK', K.z_outbox, entries[1]) == 0 and call('ZRANK', K.z_outbox, entries[#entries - 2]) == last
  if areOldest then call('ZREMRANGEBYRANK', K.z_outbox, '0', digits(last)) end
  for i = 1, #entries, 3 do
    local handle, taskName = entries[i], entries[i + 2]
    if areOldest or call('ZREM', K.z_outbox, handle) == 1 then
      removed, outboxBytes = true, outboxBytes - entries[i + 1]
      if taskName then ended[#ended + 1] = taskName else write('HDEL', K.h_outbox, handle) end
    end
  end
  return removed, ended
end

-- A task with nothing open and no ending in the outbox has ended as failed. false is a task that the store does not have.
local tasks = {[''] = false}

-- Most tasks have one mark, so the first that never expires is kept in the task's record. mark is '' until
-- then, and nil in format 1. spilled says that z_task_marks may have others.
local function newTask(name, id, open, ending, updates, failures, permanent, firstError, row, mark, spilled)
  local k = {
    name = name, id = id, open = open, ending = ending, updates = updates, failures = failures, permanent = permanent,
    firstError = firstError, row = row, mark = (seenReset == '' or id > seenReset) and mark, spilled = spilled ~= false,
  }
  tasks[name] = k
  return k
end

-- loadTasks reads many tasks in one call, for task to give.
local function loadTasks(names)
  local missing, n = {}, 0
  for i = 1, #names do
    local name = names[i]
    if tasks[name] == nil then
      n = n + 1
      missing[n], tasks[name] = name, false
    end
  end
  local records = readAll(K.h_tasks, missing)
  for i = 1, n do
    if records[i] then newTask(missing[i], unpacked(records[i])) end
  end
end

-- task gives false for a task that the store does not have.
local function task(name)
  if tasks[name] == nil then loadTasks({name}) end
  return tasks[name]
end

local function saveTasks()
  for name, k in pairs(tasks) do
    if k then
      local id, ending, row, mark = k.id, k.ending, k.row, k.mark
      write('HSET', K.h_tasks, name, header[#id] .. id .. packed[k.open] .. header[#ending] .. ending ..
        packed[k.updates] .. packed[k.failures] .. packed[k.permanent] .. packed[k.firstError] .. header[#row] .. row ..
        (mark and header[#mark] or packed[false]) .. (mark or '') .. packed[k.spilled])
    end
  end
end

local function endIfDone(k)
  if k and k.open == 0 then k.ending = addEntry(k.name) end
end

-- addFailure takes {reason, message, permanent, detail}, then the payload, host, priority and parser to retry with.
local function addFailure(kind, taskName, f, ...)
  local id = newID()
  call('ZADD', K.z_failed_requests, digits(serial), id)
  call('HSET', K.h_failures, id, pack(kind, taskName, f[1], f[2], f[3], f[4], ...))
  addTo(K.h_failure_groups, kind .. ':' .. f[1], 1)
  local k = task(taskName)
  if not k then return end
  call('ZADD', K.z_task_failures, '0', k.id .. id)
  k.failures = k.failures + 1
  if k.failures == 1 then k.firstError = f[2] end
  if f[3] then k.permanent = k.permanent + 1 end
end

local function failure(id)
  local f = {id = id}
  f.kind, f.task, f.reason, f.message, f.permanent, f.detail, f.payload, f.host, f.priority, f.parser =
    unpacked(call('HGET', K.h_failures, id))
  return f
end

local function removeFailure(f, k)
  call('ZREM', K.z_failed_requests, f.id)
  call('HDEL', K.h_failures, f.id)
  addTo(K.h_failure_groups, f.kind .. ':' .. f.reason, -1)
  if k then call('ZREM', K.z_task_failures, k.id .. f.id) end
end

-- membersOf returns the ZRANGEBYLEX range of a task's members, which are its id and up to 16 more bytes.
local function membersOf(k) return '[' .. k.id, '(' .. k.id .. string.rep('\255', 17) end

local function eachFailure(k, visit)
  for _, member in ipairs(call('ZRANGEBYLEX', K.z_task_failures, membersOf(k))) do
    visit(failure(string.sub(member, #k.id + 1)))
  end
end

-- forgetTask leaves the task's expiring marks to expire: its id is never used again.
local function forgetTask(k)
  if k.failures > 0 then eachFailure(k, function(f) removeFailure(f, k) end) end
  for n = 1, k.updates do write('HDEL', K.h_updates, k.id .. digits(n)) end
  if k.spilled then call('ZREMRANGEBYLEX', K.z_task_marks, membersOf(k)) end
  write('HDEL', K.h_tasks, k.name)
  tasks[k.name] = false
end

