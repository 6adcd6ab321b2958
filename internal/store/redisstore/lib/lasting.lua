-- Lasting marks. A record is the number of the run that stored it, a colon, one digit for
-- its state, and its value. In format 1 it was the number alone.

local PLAIN, UNFINISHED = 0, 2

local function lastingRecord(run, state, value) return run .. ':' .. state .. value end

-- lasting gives a mark's run, state and value, or nothing if it is missing or has expired.
local function lasting(key)
  local record = key and call('HGET', K.h_lasting, key)
  if not record then return end
  local expires = call('ZSCORE', K.z_lasting, key)
  if expires and tonumber(expires) <= now then return end
  local run, state, value = string.match(record, '^(%d+):?(%d?)(.*)')
  return run, tonumber(state) or PLAIN, value
end

