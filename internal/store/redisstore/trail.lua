-- Reads one piece of the trail.
--
-- Arguments  its number from 0
-- Answer     the piece, or false

return {call('LINDEX', K.l_trail, digits((unpacked(ARGV[4]))))}
