-- Counts a request in a window that starts with its first request. KEYS[1] is the token's counter.
-- In: requests allowed, the window in milliseconds. Out: milliseconds to wait, or 0 to go ahead.
-- With a removal first, this runs even when Redis is full.
redis.call('HDEL', KEYS[1], '')
local used = redis.call('HINCRBY', KEYS[1], 'used', 1)
if used == 1 then
  redis.call('PEXPIRE', KEYS[1], ARGV[2])
end
return used > tonumber(ARGV[1]) and math.max(1, redis.call('PTTL', KEYS[1])) or 0
