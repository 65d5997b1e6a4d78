-- include: scopes
local times = {}
for i, id in ipairs(scope_ids) do
  local scope = open_scope(id)
  -- Unless the scope is dated, its records occurred when they were written.
  local first, stop = scope.dated and '-inf' or int(since), scope.dated and latest or math.min(latest, through + skew)
  times[i] = tonumber(call('ZREVRANGEBYSCORE', scope.prefix .. Key.order, int(stop), first, 'WITHSCORES', 'LIMIT', 0, 1)[2]) or false
end
return times
