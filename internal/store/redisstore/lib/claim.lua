-- Handing out leases. Needs leases.lua.

local function claimable(h)
  local line = place(h)
  return line == 'z_open' or line == 'z_paced'
end

-- candidates lists enough hosts to give every lease from a different one, as
-- {order, name}, with the best last.
local function candidates(want, free)
  local found, touched = {}, 0
  for name, h in pairs(hosts) do
    touched = touched + 1
    if claimable(h) then found[#found + 1] = {order(h), name} end
  end
  local function gather(key, n)
    if n <= 0 then return end
    local line = call('ZRANGE', key, '0', digits(n + touched - 1), 'WITHSCORES')
    for i = 1, #line, 2 do
      if not hosts[line[i]] then found[#found + 1] = {tonumber(line[i + 1]), line[i]} end
    end
  end
  gather(K.z_open, want)
  gather(K.z_paced, free)
  table.sort(found, function(a, b) return a[1] > b[1] end)
  return found
end

local function insertSorted(line, c)
  local low, high = 1, #line + 1
  if high == 1 then
    line[1] = c
    return
  end
  while low < high do
    local middle = floor((low + high) / 2)
    if line[middle][1] > c[1] then low = middle + 1 else high = middle end
  end
  table.insert(line, low, c)
end

-- takeFirst returns the id of a host's first ready request, and updates its head.
-- share is how many the host is likely to give; one more is read, to learn the next head.
local function takeFirst(c, h, share)
  if not c.front or not c.front[c.at + 2] then
    c.front, c.at = call('ZRANGEBYSCORE', K.z_requests, digits(readyScore(h, 0)), digits(readyScore(h, MAX_PRIORITY)),
      'WITHSCORES', 'LIMIT', '0', digits(min(share, freeSlots(h)) + 1)), 1
  end
  local id, nextScore = c.front[c.at], c.front[c.at + 3]
  c.at = c.at + 2
  h.head = nextScore and nextScore - readyScore(h, 0) or NO_HEAD
  return id
end

-- reserveStart takes the host's next start time for a request, and returns the delay until then.
local function reserveStart(h)
  h.started = max(now, nextStart(h))
  h.jitter = maxJitter > 0 and floor(math.random() * maxJitter) or 0
  h.leased, h.claims = h.leased + 1, h.claims + 1
  sendToBack(h)
  return h.started - now
end

-- claim calls grant(id, delay) for each lease; grant must rescore the request as leased. It returns
-- whether it met a host in the wrong line, as after a change of limits, so that another turn may find more.
local function claim(want, free, grant)
  free = min(free, want)
  if leastGap > 0 or maxJitter > 0 then want = free end
  if want <= 0 then return false end
  local line, given, misplaced = candidates(want, free), 0, false
  while given < want and #line > 0 do
    local c = line[#line]
    local h = host(c[2])
    line[#line] = nil
    if not c.front and not claimable(h) then
      misplaced = true
    elseif h.gap == 0 or given < free then
      local id = takeFirst(c, h, floor((want - given) / (#line + 1)) + 1)
      grant(id, reserveStart(h))
      given = given + 1
      if h.head ~= NO_HEAD and freeSlots(h) > 0 and nextStart(h) <= now + LOOKAHEAD then
        c[1] = order(h)
        insertSorted(line, c)
      end
    end
  end
  return misplaced
end

