-- Renewing, committing and expiring leases. Needs requests.lua.

-- A turn queues about this many staged children.
local BACKLOG_STEP = 10000

local function millisecond(time) return digits(math.ceil(time / 1000)) end

-- A lease's record, as a list, has these.
local TOKEN, HOST, PRIORITY, PARSER, TASK, PIECES = 1, 2, 3, 4, 5, 6

-- lease returns a request's lease, or false if it has none.
local function lease(id)
  local record = call('HGET', K.h_leases, id)
  return record and {unpacked(record)}
end

local function renew(id, token, duration)
  local l = lease(id)
  return l and l[TOKEN] == token and call('ZADD', K.z_requests, millisecond(now + duration), id)
end

-- endLease deletes the staged pieces, all but the first few that are kept.
local function endLease(id, l, kept)
  for n = kept + 1, l[PIECES] do call('HDEL', K.h_staged, l[TOKEN] .. ':' .. digits(n)) end
  write('HDEL', K.h_leases, id)
  local h = host(l[HOST])
  h.leased = h.leased - 1
  return h
end

local function removeRequest(id)
  write('ZREM', K.z_requests, id)
  write('HDEL', K.h_requests, id)
end

-- A request's record, as a list, has these at the end.
local RETRIES, LAPSES, ERROR, PAYLOAD = 5, 6, 7, 8

local function request(id) return {unpacked(call('HGET', K.h_requests, id))} end

local function putBack(id, h, priority, isRetry, delay, message, payload)
  if isRetry or message ~= '' or payload then
    local r = request(id)
    if isRetry then r[RETRIES] = r[RETRIES] + 1 end
    if message ~= '' then r[ERROR] = message end
    if payload then r[PAYLOAD] = payload end
    call('HSET', K.h_requests, id, pack(unpack(r)))
  end
  if delay <= 0 then return makeReady(h, priority, id) end
  call('ZADD', K.z_requests, millisecond(now + delay), id)
  call('ZADD', K.z_delayed, millisecond(now + delay), id)
end

-- addOutput takes a stored output or, if its items have marks, {its start, {mark..., part}...}.
local function addOutput(page, taskName)
  if type(page) == 'string' then return addEntry(taskName, page) end
  local parts = {page[1]}
  for i = 2, #page do
    if markIfNew(page[i]) then parts[#parts + 1] = page[i][5] else tally('c' .. DUPLICATE_ITEMS, 1) end
  end
  addEntry(taskName, table.concat(parts))
end

-- land applies an outcome's target, {mark..., dropped, redirect's page}, and says whether it is not a duplicate.
local function land(target, kind, k, taskName)
  if kind == 'fail' and not isDuplicate(target, k) then return true end
  if target[6] then addOutput(target[6], taskName) end
  return admit(target, k)
end

-- commit applies an outcome to its lease. It gives nothing if the lease lacks pieces, else whether the request has
-- ended. The last four arguments are, by kind,
--   'done'  page, children, counts of omitted children, and if the children were staged, {pieces, children by parser}
--   'back'  whether it is a retry, delay, error, new payload
--   'fail'  failure
local function commit(id, l, update, target, kind, a, b, c, d)
  local pieces, taskName = kind == 'done' and d and d[1] or 0, l[TASK]
  if l[PIECES] < pieces then return end
  local k = task(taskName)
  if target and kind ~= 'back' and not land(target, kind, k, taskName) then kind, pieces = 'duplicate', 0 end
  local h = endLease(id, l, pieces)
  if k and update then
    k.updates = k.updates + 1
    write('HSET', K.h_updates, k.id .. digits(k.updates), update)
  end

  if kind == 'back' then
    putBack(id, h, l[PRIORITY], a, b, c, d)
    return false
  elseif kind == 'fail' then
    addFailure('request', taskName, a, request(id)[PAYLOAD], l[HOST], l[PRIORITY], l[PARSER])
  elseif kind == 'done' then
    if a then addOutput(a, taskName) end
    if b then enqueueNew(b, k) end
    if c then count('c', c) end
    for n = 1, pieces do call('RPUSH', K.l_backlog, pack(l[TOKEN] .. ':' .. digits(n), taskName)) end
    if pieces > 0 then count('p', d[2]) end
  end
  h.pending = h.pending - 1
  tally('p' .. l[PARSER], -1)
  if k then k.open = k.open - 1 + pieces end -- a piece holds its task open
  endIfDone(k)
  return true
end

-- commitAll applies the outcomes of the requests in ids, and adds to lost those whose lease is no longer held.
-- Each is nine values of outcomes: token, counts, and commit's last seven arguments. The counts are
-- packed, so that the many outcomes with the same ones are added up as one.
local function commitAll(ids, outcomes, lost)
  local records, held, taskNames, times, ended = readAll(K.h_leases, ids), {}, {}, {}, {}
  for i = 1, #ids do
    local l = records[i] and {unpacked(records[i])}
    held[ids[i]], taskNames[i] = l, l and l[TASK] or ''
  end
  loadTasks(taskNames)
  for i = 1, #ids do
    local id, at = ids[i], 9 * i - 8
    local l, token, counts, hasEnded = held[id], outcomes[at], outcomes[at + 1], nil
    if l and l[TOKEN] == token then hasEnded = commit(id, l, unpack(outcomes, at + 2, at + 8)) end
    if hasEnded == nil then
      push(lost, id, token)
    else
      held[id], times[counts] = false, (times[counts] or 0) + 1
      if hasEnded then ended[#ended + 1] = id end
    end
  end
  for i = 1, #ended do removeRequest(ended[i]) end
  for counts, n in pairs(times) do count('c', unpacked(counts), n) end
end

-- queueBacklog queues the staged children of committed leases, and says whether any are left.
local function queueBacklog()
  local done = 0
  while done < BACKLOG_STEP do
    local piece = call('LPOP', K.l_backlog)
    if not piece then return false end
    local field, taskName = unpacked(piece)
    local children, k = unpacked(call('HGET', K.h_staged, field)), task(taskName)
    call('HDEL', K.h_staged, field)
    for _, r in ipairs(children) do tally('p' .. r[8], -1) end
    enqueueNew(children, k)
    if k then k.open = k.open - 1 end
    endIfDone(k)
    done = done + #children
  end
  return call('EXISTS', K.l_backlog) == 1
end

-- requeueExpired makes ready up to limit requests whose lease or delay is over, and
-- says whether more may be left.
local function requeueExpired(limit)
  local ids = call('ZRANGEBYSCORE', K.z_requests, '0', digits(floor(now / 1000)), 'LIMIT', '0', digits(limit))
  for _, id in ipairs(ids) do
    local l, r = lease(id), request(id)
    if l then
      endLease(id, l, 0)
      removeRequest(id)
      id = newID() -- ids order the queue, so a new one sends the request to the back
      r[LAPSES] = r[LAPSES] + 1
      call('HSET', K.h_requests, id, pack(unpack(r)))
    else
      call('ZREM', K.z_delayed, id)
    end
    makeReady(host(r[1]), r[2], id)
  end
  return #ids == limit
end

