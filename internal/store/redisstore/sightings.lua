-- Reads sightings.
--
-- Arguments  keys
-- Answer     the value of each, or false

return readAll(K.h_sightings, (unpacked(ARGV[4])))
