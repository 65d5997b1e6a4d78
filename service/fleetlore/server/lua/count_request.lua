-- With a removal first, this runs even when Redis is full.
redis.call('HDEL', KEYS[1], '')
local used = redis.call('HINCRBY', KEYS[1], 'used', 1)
if used == 1 then
  redis.call('PEXPIRE', KEYS[1], window_ms)
end
return used > allowed and math.max(1, redis.call('PTTL', KEYS[1])) or 0
