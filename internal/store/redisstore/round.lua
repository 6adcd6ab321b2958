-- Forgets the run's dedup marks, if the run is idle: see Leader.NewRound in package store.

if call('EXISTS', K.z_requests, K.l_backlog, K.z_outbox) == 0 then
  call('UNLINK', K.s_seen, K.z_seen, K.l_trail)
  call('HINCRBY', K.h_meta, 'runs', '1')
end
return {}
