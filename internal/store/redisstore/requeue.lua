-- One step of Requeue. The first step notes the last id, and later ones stop there,
-- so that a request which fails again meanwhile is not requeued twice.
--
-- Arguments  the id to start after, the last id (-1 at first), whether to take permanent failures
-- Answer     the id reached, the last id, the number moved

local after, last, permanent = unpacked(ARGV[4])
if last < 0 then last = serial end
local moved = 0

local function movable(f) return f.kind ~= 'row' and (permanent or not f.permanent) end

local function requeueOne(f, k)
  removeFailure(f, k)
  moved = moved + 1
  if f.kind == 'request' then return enqueue(f.host, f.priority, f.parser, f.payload, k) end
  local hex = string.sub(redis.sha1hex(nonce .. f.id), 1, 32)
  local pageID = string.gsub(hex, '..', function(byte) return string.char(tonumber(byte, 16)) end)
  addEntry(f.task, pageID .. '\0' .. f.payload) -- a stored output with no meta
end

-- reopen requeues a task's failures. Its end is taken out of the outbox, to be added again after their results.
local function reopen(k)
  removeEntries({k.ending, #k.name, k.name})
  k.ending, k.reopened = '', true
  local firstLeft
  eachFailure(k, function(f)
    if not movable(f) then
      firstLeft = firstLeft or f.message
      return
    end
    requeueOne(f, k)
    k.failures = k.failures - 1
    if f.permanent then k.permanent = k.permanent - 1 end
  end)
  k.firstError = firstLeft or k.failures > 0 and k.firstError or ''
  endIfDone(k)
end

local ids, failures = call('ZRANGEBYSCORE', K.z_failed_requests, '(' .. digits(after), digits(last), 'LIMIT', '0', '500'), {}
for i, id in ipairs(ids) do failures[i] = failure(id) end
for _, f in ipairs(failures) do
  if movable(f) then
    local k = task(f.task)
    if not k then requeueOne(f) elseif not k.reopened then reopen(k) end
  end
end
saveAll()
return {#ids > 0 and tonumber(ids[#ids], 16) or last, last, moved}
