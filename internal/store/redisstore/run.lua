-- Begins a run, or rewrites the record of the current one.
--
-- Arguments  whether to begin, id, open, spec, stop, data

local begin, id, open, spec, stop, data = unpacked(ARGV[4])
if begin then
  if id == call('HGET', K.h_meta, 'run') then return {} end
  resetQueue()
  resetFailed()
  call('HINCRBY', K.h_meta, 'runs', '1')
end
call('HSET', K.h_meta, 'run', id, 'open', open and '1' or '0', 'spec', spec, 'stop', stop, 'data', data, 'revision', nonce)
return {}
