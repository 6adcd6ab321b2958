-- Reads lasting marks.
--
-- Arguments  keys
-- Answer     for each that exists: its place among the keys from 0, state, value, age

local found = {}
for i, key in ipairs((unpacked(ARGV[4]))) do
  local run, state, value = lasting(key)
  if run then push(found, i - 1, state, value, runNumber - run) end
end
return found
