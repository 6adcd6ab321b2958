-- Deduplicating requests and items, and adding requests to the queue. Needs hosts.lua, tasks.lua and lasting.lua.

local anyExpiring, anyLasting = call('EXISTS', K.z_seen, K.z_task_seen) > 0, call('EXISTS', K.h_lasting) == 1

-- storedByEarlierRun takes a mark's lasting key, followed by its version or its former key, if it has either.
local function storedByEarlierRun(keys)
  if not (anyLasting and keys) then return false end
  local run, state, versions = lasting(string.sub(keys, 1, 16))
  if run then
    return run ~= runNumber and state ~= UNFINISHED and (#keys ~= 24 or string.find(versions, string.sub(keys, 17), 1, true) ~= nil)
  end
  run, state = lasting(#keys == 32 and string.sub(keys, 17))
  return run ~= runNumber and state == PLAIN
end

-- marked gives the time at which a run mark expires, 0 if it never does, or false if there is none.
local function marked(key, k)
  if k then
    if key == k.mark then return 0 end
    key = k.id .. key
    if k.spilled and call('ZSCORE', K.z_task_marks, key) then return 0 end
  elseif call('SISMEMBER', K.s_seen, key) == 1 then
    return 0
  end
  local expires = anyExpiring and tonumber(call('ZSCORE', k and K.z_task_seen or K.z_seen, key))
  return expires and expires > now and expires or false
end

-- addMark records a run mark that never expires, and says whether it is new.
local function addMark(key, k)
  if not k then return call('SADD', K.s_seen, key) == 1 end
  if key == k.mark then return false end
  if k.mark == '' then
    k.mark = key
    return true
  end
  k.spilled = true
  return call('ZADD', K.z_task_marks, '0', k.id .. key) == 1
end

-- markIfNew says whether a request or item is not a duplicate, and if so records its mark.
-- m begins {run, lasting, ttl, always}. k is the task that keeps it, if any.
-- For a duplicate, its second result is what marked gives, or false if an earlier run stored it.
local function markIfNew(m, k)
  local key, ttl, always = m[1], m[3], m[4]
  if not always and storedByEarlierRun(m[2]) then return false, false end
  if not key then return true end
  local expires = not always and (ttl > 0 or anyExpiring) and marked(key, k)
  if expires then return false, expires end
  if ttl > 0 then
    anyExpiring = true
    call('ZADD', k and K.z_task_seen or K.z_seen, 'GT', digits(now + ttl), k and k.id .. key or key)
    return true
  end
  return addMark(key, k) or always, 0
end

-- repeats is Reply.Repeats, as {task id, run key, lasting key, expiry...}.
local repeats, repeatsLength, reported = {}, 0, {}

-- admit is markIfNew for a request, {mark..., dropped}, which it counts if it is a duplicate.
local function admit(r, k)
  local isNew, expires = markIfNew(r, k)
  if isNew then return true end
  if r[5] ~= '' then tally('c' .. r[5], 1) end
  if not expires then
    tally('c' .. SEEN_BEFORE, 1)
  elseif repeatsLength < 4 * MAX_REPEATS and not reported[r[1]] then
    local n = repeatsLength
    repeats[n + 1], repeats[n + 2], repeats[n + 3], repeats[n + 4] = k and k.id or '', r[1], r[2], expires
    repeatsLength, reported[r[1]] = n + 4, true
  end
  return false
end

-- isDuplicate is the opposite of markIfNew, and records nothing.
local function isDuplicate(m, k)
  return not m[4] and (storedByEarlierRun(m[2]) or m[1] and marked(m[1], k))
end

local function makeReady(h, priority, id)
  if priority < h.head then h.head = priority end
  write('ZADD', K.z_requests, digitsOf[readyScore(h, priority)], id)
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
  local taskName, taskID = k and k.name or '', k and k.id or ''
  write('HSET', K.h_requests, id, packed[hostName] .. packed[priority] .. packed[parser] .. header[#taskName] .. taskName ..
    packed[0] .. packed[0] .. packed[''] .. header[#payload] .. payload .. header[#taskID] .. taskID)
  makeReady(h, priority, id)
end

local function allSeen(keys)
  for i = 1, #keys do
    if not storedByEarlierRun(keys[i]) then return false end
  end
  return true
end

-- enqueueNew queues the requests that are not duplicates. Each is {mark..., dropped, host, priority,
-- parser, payload}, and then the suffix of its payload, unless that is the same as the last one's, and then any
-- keys of Request.UnlessSeen.
local function enqueueNew(requests, k)
  local suffix = ''
  for i = 1, #requests do
    local r = requests[i]
    suffix = r[10] or suffix
    if r[11] and allSeen(r[11]) then
      tally('c' .. SEEN_LISTS, 1)
    elseif admit(r, k) then
      enqueue(r[6], r[7], r[8], r[9] .. suffix, k)
    end
  end
end

local function saveAll()
  saveHosts()
  saveTasks()
  saveTotals()
end

