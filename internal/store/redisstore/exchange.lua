-- A worker's turn: see Queue.Exchange in package store.
--
-- Arguments  worker, seq, run, spec, stop, claim, free, lease, outbox limit,
--            per host, gap, jitter, random seed,
--            renewals {id, token...},
--            host changes, each {host, pause} and perhaps version, slots, gap, memo,
--            outcomes' ids, outcomes (see commitAll)
-- Answer     now, revision, whether there is something to wait for, how long, round, whether the turn follows the last,
--            what the leases' tokens have before their ids, leases {id, delay...}, their requests' records,
--            hosts (see pushHost), lost {id, token...}, repeats (see admit)

local worker, seq, runID, spec, stop, want, free, duration, outboxLimit, turnPerHost, turnGap, turnJitter, seed,
  renewals, changes, outcomeIDs, outcomes = unpacked(ARGV[4])
perHost, leastGap, maxJitter = turnPerHost, turnGap, turnJitter

-- Bounds a turn's work: the most expired leases and delays, and the most waiting hosts, that it handles.
local wakeLimit = 256 + max(want, 0)
local run = call('HMGET', K.h_meta, 'run', 'open', 'spec', 'stop', 'revision')
local tokenStart, granted, records, lost, named, workLeft = nonce, {}, {}, {}, {}, false

local function addLease(id, record)
  local _, hostName, priority, parser, taskName = cmsgpack.unpack_limit(record, 4)
  named[hostName] = true
  write('HSET', K.h_leases, id, header[#nonce + #id] .. nonce .. id ..
    packed[hostName] .. packed[priority] .. packed[parser] .. header[#taskName] .. taskName .. packed[0])
end

local function changeHost(c)
  local h = host(c[1])
  if c[2] > 0 then h.paused = math.max(h.paused, now + c[2]) end
  if c[3] == h.version then h.version, h.slots, h.gap, h.memo = h.version + 1, c[4], c[5], c[6] end
end

local function applyTurn()
  for i = 1, #renewals, 2 do
    if not renew(renewals[i], renewals[i + 1], duration) then push(lost, renewals[i], renewals[i + 1]) end
  end
  commitAll(outcomeIDs, outcomes, lost)
  if not exists then return end
  for _, c in ipairs(changes) do changeHost(c) end
  local ours = runID ~= '' and runID == run[1]
  if ours and stop ~= '' and stop ~= run[4] then
    run[4], run[5] = stop, nonce
    call('HSET', K.h_meta, 'stop', stop, 'revision', nonce)
  end
  local backlogLeft = queueBacklog()
  workLeft = requeueExpired(wakeLimit) or backlogLeft
  for _, name in ipairs(call('ZRANGEBYSCORE', K.z_waiting, '-inf', digits(now), 'LIMIT', '0', digits(wakeLimit))) do
    host(name) -- loading a host is enough: saveHosts moves it to the right line
  end

  local heldBack = backlogLeft or outboxLimit > 0 and outboxBytes >= outboxLimit
  if ours and run[2] == '1' and run[3] == spec and run[4] == '' and not heldBack then
    math.randomseed(seed)
    local ends, ids = millisecond(now + duration), {}
    workLeft = claim(want, free, function(id, delay)
      local n = #ids + 1
      ids[n], granted[2 * n - 1], granted[2 * n] = id, id, delay
      write('ZADD', K.z_requests, ends, id)
    end) or workLeft
    records = readAll(K.h_requests, ids)
    for n = 1, #ids do addLease(ids[n], records[n]) end
  end
  call('HSET', K.h_workers, worker, pack(now, seq, nonce, granted, lost))
  local limits = pack(perHost, leastGap, maxJitter)
  if limits ~= storedLimits then call('HSET', K.h_meta, 'limits', limits) end
  saveAll()
end

-- replayTurn answers a resent turn. It renews the leases, because the first answer may have been lost long ago.
local function replayTurn(firstNonce, firstGranted, firstLost)
  tokenStart, lost, workLeft = firstNonce, firstLost, call('EXISTS', K.l_backlog) == 1
  for i = 1, #renewals, 2 do renew(renewals[i], renewals[i + 1], duration) end
  for i = 1, #firstGranted, 2 do
    local id = firstGranted[i]
    if renew(id, firstNonce .. id, duration) then
      local record = call('HGET', K.h_requests, id)
      named[unpacked(record)] = true
      push(granted, id, firstGranted[i + 1])
      push(records, record)
    end
  end
end

local last = call('HGET', K.h_workers, worker)
last = last and {unpacked(last)}
local follows = last and seq - 1 == tonumber(last[2])
if not last or seq > last[2] then
  applyTurn()
elseif seq == last[2] then
  replayTurn(last[3], last[4], last[5])
end

local states = {}
for _, c in ipairs(changes) do named[c[1]] = true end
for name in pairs(named) do pushHost(states, host(name)) end

local function firstScore(key) return tonumber(call('ZRANGE', key, '0', '0', 'WITHSCORES')[2]) or math.huge end
local wake = workLeft and now or math.min(firstScore(K.z_delayed) * 1000, firstScore(K.z_waiting))
local waits = wake ~= math.huge
return {now, run[5], waits, waits and wake - now, tonumber(runNumber), follows, tokenStart, granted, records, states, lost, repeats}
