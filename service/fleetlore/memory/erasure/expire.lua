-- include: memory/partitions/lifecycle
local scope, task = open_scope(scope_id), 'expire ' .. scope_id
allow_when_full()
close_if_idle(scope)
if scope.closed then
  return finish(task)
end

local function earliest(part, after)
  return tonumber(call('ZRANGEBYSCORE', scope.prefix .. part, after, '+inf', 'WITHSCORES', 'LIMIT', 0, 1)[2] or math.huge)
end

erase_expired(scope, 64)
local oldest, lapsing = earliest(Key.order, unswept(scope)), earliest(Key.expiring, '-inf')
if oldest <= cutoff(scope) or lapsing <= now then
  return 1
end
unset(scope, 'floor')
local again = math.min(oldest + (scope.ttl or math.huge), scope.idle and scope.used + scope.idle or math.huge, lapsing)
if scope.implicit and scope.count == 0 then
  -- This partition was opened by a write and has default rules, so it can be dropped once it is empty.
  again = (scope.last or scope.opened) + scope.ttl + closed_for()
  if again <= now then
    retire_partition(scope)
    again = math.huge
  end
end
if again < math.huge then
  postpone(task, again)
else
  finish(task)
end
