-- Deduplicating requests and items, and adding requests to the queue. Needs hosts.lua, tasks.lua and lasting.lua.

local anyExpiring, anyLasting = call('EXISTS', K.z_seen, K.z_task_seen) > 0, call('EXISTS', K.h_lasting) == 1

-- storedByEarlierRun takes a mark's lasting key, followed by its former key if it has one.
local function storedByEarlierRun(keys)
  if not (anyLasting and keys) then return false end
  local run, state = lasting(string.sub(keys, 1, 16))
  if run then return run ~= runNumber and state ~= UNFINISHED end
  run, state = lasting(#keys > 16 and string.sub(keys, 17))
  return run ~= runNumber and state == PLAIN
end

local function marked(key, k)
  if k then
    if call('ZSCORE', K.z_task_marks, key) then return true end
  elseif call('SISMEMBER', K.s_seen, key) == 1 then
    return true
  end
  local expires = anyExpiring and call('ZSCORE', k and K.z_task_seen or K.z_seen, key)
  return expires and tonumber(expires) > now
end

-- markIfNew says whether a request or item is not a duplicate, and if so records its mark.
-- m begins {run, lasting, ttl, always}. k is the task that keeps it, or nil.
-- Its second result says that an earlier run stored it.
local function markIfNew(m, k)
  local key, ttl, always = m[1], m[3], m[4]
  if not always and storedByEarlierRun(m[2]) then return false, true end
  if not key then return true end
  if k then key = k.id .. key end
  if not always and (ttl > 0 or anyExpiring) and marked(key, k) then return false end
  if ttl > 0 then
    anyExpiring = true
    call('ZADD', k and K.z_task_seen or K.z_seen, 'GT', digits(now + ttl), key)
    return true
  end
  return (k and call('ZADD', K.z_task_marks, '0', key) or call('SADD', K.s_seen, key)) == 1 or always
end

-- admit is markIfNew for a request, {mark..., dropped}, which it counts if it is a duplicate.
local function admit(r, k)
  local isNew, seenBefore = markIfNew(r, k)
  if seenBefore then tally('c' .. SEEN_BEFORE, 1) end
  if not isNew and r[5] ~= '' then tally('c' .. r[5], 1) end
  return isNew
end

-- isDuplicate is the opposite of markIfNew, and records nothing.
local function isDuplicate(m, k)
  return not m[4] and (storedByEarlierRun(m[2]) or m[1] and marked(k and k.id .. m[1] or m[1], k))
end

local function makeReady(h, priority, id)
  if priority < h.head then h.head = priority end
  call('ZADD', K.z_requests, digits(readyScore(h, priority)), id)
end

local function enqueue(hostName, priority, parser, payload, k)
  local h, id = host(hostName), newID()
  if h.pending == 0 then
    sendToBack(h)
    h.lane = h.turn
  end
  h.pending = h.pending + 1
  if k then k.open = k.open + 1 end
  tally('p' .. parser, 1)
  call('HSET', K.h_requests, id, pack(hostName, priority, parser, k and k.name or '', 0, 0, '', payload))
  makeReady(h, priority, id)
end

-- enqueueNew queues the requests that are not duplicates.
-- Each is {mark..., dropped, host, priority, parser, payload}.
local function enqueueNew(requests, k)
  for _, r in ipairs(requests) do
    if admit(r, k) then enqueue(r[6], r[7], r[8], r[9], k) end
  end
end

local function saveAll()
  saveHosts()
  saveTasks()
  saveTotals()
end

