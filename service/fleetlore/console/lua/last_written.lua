-- include: scopes
local times = {}
for i, id in ipairs(scope_ids) do
  local last = call('ZREVRANGEBYSCORE', open_scope(id).prefix .. Key.order, int(latest), '-inf', 'WITHSCORES', 'LIMIT', 0, 1)
  times[i] = tonumber(last[2]) or false
end
return times
