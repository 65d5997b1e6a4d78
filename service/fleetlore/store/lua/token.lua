-- Stores or removes a token. KEYS[1] is the hash of tokens.
-- In: the token's id, its record or '' to remove it.
if ARGV[2] == '' then
  return redis.call('HDEL', KEYS[1], ARGV[1])
end
-- The field without a name is never removed, so the hash's existence says that a token was once made.
return redis.call('HSET', KEYS[1], ARGV[1], ARGV[2], '', '')
