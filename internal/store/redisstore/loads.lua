-- Lists the busiest hosts.
--
-- Arguments  limit
-- Answer     the hosts (see pushHost)

local limit, list = unpacked(ARGV[4]), {}
if limit <= 0 then return list end
for _, name in ipairs(call('ZRANGE', K.z_load, '0', digits(limit - 1))) do pushHost(list, host(name)) end
return list
