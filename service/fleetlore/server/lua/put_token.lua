if not record then
  return redis.call('HDEL', KEYS[1], id)
end
-- The field without a name is never removed, so the hash's existence says that a token was once made.
return redis.call('HSET', KEYS[1], id, record, '', '')
