-- Hosts. One with a ready request and a free slot is in one of three sorted sets, called its line:
-- z_open, z_paced or z_waiting. So a turn reads only the hosts that it can claim from.
-- A script caches the hosts that it touches, and saveHosts writes each once.

local NO_HEAD = MAX_PRIORITY + 1
local hosts = {}

-- The limits are those of the latest turn.
local perHost, leastGap, maxJitter = 0, 0, 0
if storedLimits then perHost, leastGap, maxJitter = unpacked(storedLimits) end

local function host(name)
  local h = hosts[name]
  if h then return h end
  -- head is the lowest priority number among the ready requests. started is when the
  -- last request was to start, and jitter what was drawn for the gap after it.
  h = {
    name = name, lane = 0, pending = 0, leased = 0, head = NO_HEAD, turn = 0, line = '', storedPending = 0,
    slots = 0, gap = 0, memo = '', version = 0, paused = 0, started = 0, jitter = 0, second = 0, claims = 0, claimsBefore = 0,
  }
  local lane, known = call('HGET', K.h_lanes, name), call('HGET', K.h_hosts, name)
  if lane then
    h.lane, h.pending, h.leased, h.head, h.turn, h.line = unpacked(lane)
    h.storedPending = h.pending
  end
  if known and (lane or unpacked(known) > now) then
    h.slots, h.gap, h.memo, h.version, h.paused, h.started, h.jitter, h.second, h.claims, h.claimsBefore = select(2, unpacked(known))
  end
  local second = floor(now / 1e6)
  if h.second ~= second then
    h.second, h.claims, h.claimsBefore = second, 0, h.second == second - 1 and h.claims or 0
  end
  hosts[name] = h
  return h
end

-- sendToBack puts a host behind the others of its priority.
local function sendToBack(h)
  turn = turn + 1
  h.turn = turn
end

-- order is by priority, then by the fewest leases held, then round-robin. It stays below 2^53, so it is exact.
local function order(h) return h.head * 2 ^ 39 + min(h.leased, 31) * 2 ^ 33 + h.turn end

local function readyScore(h, priority) return priority - h.lane * NO_HEAD end

-- freeSlots is how many more leases the host may have.
local function freeSlots(h)
  local slots = h.version == 0 and 1 or math.huge
  if perHost > 0 then slots = min(slots, perHost) end
  if h.slots > 0 then slots = min(slots, h.slots) end
  return slots - h.leased
end

-- nextStart is the earliest start that keeps the host's gap.
local function nextStart(h)
  local gap = max(leastGap, h.gap) + h.jitter
  return gap > 0 and h.started + gap or 0
end

-- Waking at half the lookahead lets one turn reserve several starts.
local function wakeTime(h) return max(h.paused, nextStart(h) - LOOKAHEAD / 2) end

-- place gives the line that a host belongs in now, or '', and its score there.
local function place(h)
  if h.head == NO_HEAD or freeSlots(h) <= 0 then return '' end
  local wake = wakeTime(h)
  if wake > now then return 'z_waiting', wake end
  return h.gap > 0 and 'z_paced' or 'z_open', order(h)
end

local function saveHosts()
  for name, h in pairs(hosts) do
    local line, score = place(h)
    if h.line ~= '' and h.line ~= line then call('ZREM', K[h.line], name) end
    if line ~= '' then write('ZADD', K[line], digits(score), name) end
    if h.pending > 0 then
      write('HSET', K.h_lanes, name, pack(h.lane, h.pending, h.leased, h.head, h.turn, line))
      if h.pending ~= h.storedPending then write('ZADD', K.z_load, digits(-h.pending), name) end
    elseif h.storedPending > 0 then
      call('HDEL', K.h_lanes, name)
      call('ZREM', K.z_load, name)
    end
    if h.started > 0 or h.version > 0 or h.paused > 0 then
      local forget = max(now + HOST_MEMORY, wakeTime(h))
      write('HSET', K.h_hosts, name,
        pack(forget, h.slots, h.gap, h.memo, h.version, h.paused, h.started, h.jitter, h.second, h.claims, h.claimsBefore))
      write('ZADD', K.z_hosts, digits(forget), name)
    end
  end
end

local function pushHost(list, h)
  push(list, h.name, h.pending, h.leased, h.slots, h.gap, h.memo, h.version, h.paused, max(h.claims, h.claimsBefore))
end

