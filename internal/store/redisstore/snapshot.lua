-- Reads the state of the store.
--
-- Answer  now, led, the run (id, open, spec, stop, revision, data), leased, delayed,
--         outbox, outbox bytes, seed step, seed position,
--         tallies {field, n...}, failure groups {kind:reason, n...}

local function numbers(key)
  local fields = call('HGETALL', key)
  for i = 2, #fields, 2 do fields[i] = tonumber(fields[i]) end
  return fields
end

local m = call('HMGET', K.h_meta, 'lead_until', 'run', 'open', 'spec', 'stop', 'revision', 'data', 'seed_step', 'seed_position')
return {
  now, (tonumber(m[1]) or 0) > now, m[2], m[3] == '1', m[4], m[5], m[6], m[7],
  call('HLEN', K.h_leases), call('ZCARD', K.z_delayed), call('ZCARD', K.z_outbox), outboxBytes,
  tonumber(m[8]) or 0, m[9], numbers(K.h_tallies), numbers(K.h_failure_groups),
}
