-- Deletes parts of the store.
--
-- Arguments  queue, seen, failed, notes

local queue, seen, failed, notes = unpacked(ARGV[4])
if queue then resetQueue() end
if seen then
  resetRunMarks()
  call('UNLINK', K.h_lasting, K.z_lasting, K.h_sightings, K.z_sightings)
  call('HINCRBY', K.h_meta, 'runs', '1')
  call('HSET', K.h_meta, 'seen_reset', format('%012x', serial)) -- voids the mark in the record of each task so far
end
if failed then resetFailed() end
if notes then
  call('UNLINK', K.h_notes, K.h_hosts, K.z_hosts)
  call('ZUNIONSTORE', K.z_waiting, '1', K.z_waiting, 'WEIGHTS', '0') -- every wait is over
end
return {}
