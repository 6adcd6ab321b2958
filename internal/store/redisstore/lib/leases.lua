-- Renewing, committing and expiring leases. Needs requests.lua.

-- A turn queues about this many staged children.
local BACKLOG_STEP = 10000

local function millisecond(time) return digits(math.ceil(time / 1000)) end

-- lease returns a request's lease, or nil if it has none or if token is given and does not match.
local function lease(id, token)
  local record = call('HGET', K.h_leases, id)
  if not record then return end
  local l = {id = id, token = '', host = '', priority = 0, parser = '', task = '', pieces = 0}
  l.token, l.host, l.priority, l.parser, l.task, l.pieces = unpacked(record)
  if not token or token == l.token then return l end
end

local function renew(id, token, duration)
  return lease(id, token) and call('ZADD', K.z_requests, millisecond(now + duration), id)
end

-- endLease deletes the staged pieces, all but the first few that are kept.
local function endLease(l, kept)
  for n = kept + 1, l.pieces do call('HDEL', K.h_staged, l.token .. ':' .. digits(n)) end
  call('HDEL', K.h_leases, l.id)
  local h = host(l.host)
  h.leased = h.leased - 1
  return h
end

local function removeRequest(id)
  call('ZREM', K.z_requests, id)
  call('HDEL', K.h_requests, id)
end

-- A request's record, as a list, has these at the end.
local RETRIES, LAPSES, ERROR, PAYLOAD = 5, 6, 7, 8

local function request(id) return {unpacked(call('HGET', K.h_requests, id))} end

local function putBack(l, h, isRetry, delay, message, payload)
  if isRetry or message ~= '' or payload then
    local r = request(l.id)
    if isRetry then r[RETRIES] = r[RETRIES] + 1 end
    if message ~= '' then r[ERROR] = message end
    if payload then r[PAYLOAD] = payload end
    call('HSET', K.h_requests, l.id, pack(unpack(r)))
  end
  if delay <= 0 then return makeReady(h, l.priority, l.id) end
  call('ZADD', K.z_requests, millisecond(now + delay), l.id)
  call('ZADD', K.z_delayed, millisecond(now + delay), l.id)
end

local function addOutput(page, taskName)
  local parts = {page[1]}
  for _, item in ipairs(page[2]) do
    if markIfNew(item) then parts[#parts + 1] = item[5] else tally('c' .. DUPLICATE_ITEMS, 1) end
  end
  addEntry(taskName, parts[2] and table.concat(parts) or parts[1])
end

-- land applies an outcome's target, {mark..., dropped, redirect's page}, and says whether it is not a duplicate.
local function land(target, kind, k, taskName)
  if kind == 'fail' and not isDuplicate(target, k) then return true end
  if target[6] then addOutput(target[6], taskName) end
  return admit(target, k)
end

-- commit applies an outcome, and says whether its lease was still held. An outcome
-- is {id, token, counts, update, target, kind}, and then by kind
--   'done'  page, children, and if they were staged: pieces, children by parser
--   'back'  whether it is a retry, delay, error, new payload
--   'fail'  failure
local function commit(o)
  local l, update, target, kind = lease(o[1], o[2]), o[4], o[5], o[6]
  local pieces = kind == 'done' and o[9] or 0
  if not l or l.pieces < pieces then return false end
  local k = task(l.task)
  if target and kind ~= 'back' and not land(target, kind, k, l.task) then kind, pieces = 'duplicate', 0 end
  local h = endLease(l, pieces)
  count('c', o[3])
  if k and update then
    k.updates = k.updates + 1
    call('HSET', K.h_updates, k.id .. digits(k.updates), update)
  end

  if kind == 'back' then
    putBack(l, h, o[7], o[8], o[9], o[10])
    return true
  elseif kind == 'fail' then
    addFailure('request', l.task, o[7], request(l.id)[PAYLOAD], l.host, l.priority, l.parser)
  elseif kind == 'done' then
    if o[7] then addOutput(o[7], l.task) end
    enqueueNew(o[8], k)
    for n = 1, pieces do call('RPUSH', K.l_backlog, pack(l.token .. ':' .. digits(n), l.task)) end
    if pieces > 0 then count('p', o[10]) end
  end
  removeRequest(l.id)
  h.pending = h.pending - 1
  tally('p' .. l.parser, -1)
  if k then k.open = k.open - 1 + pieces end -- a piece holds its task open
  endIfDone(k)
  return true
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
  local ids = call('ZRANGEBYSCORE', K.z_requests, '0', digits(math.floor(now / 1000)), 'LIMIT', '0', digits(limit))
  for _, id in ipairs(ids) do
    local l, r = lease(id), request(id)
    if l then
      endLease(l, 0)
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

