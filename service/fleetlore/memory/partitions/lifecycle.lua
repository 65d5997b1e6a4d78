-- Opening and closing partitions. The name leads to its latest opening, which is a scope.
-- include: memory/erasure/erase
local function may_close(closer, scope)
  return not closer.own_only or scope.opener == closer.agent
end

local function end_session(session, receipt, free_at)
  if call('HSETNX', base .. Key.closed_sessions, session, receipt) == 1 then
    schedule('retire_session ' .. session, free_at)
  end
end

local function close_partition(scope, receipt)
  local idle = is_closed(scope)
  if scope.session then
    call('SREM', base .. Key.session .. scope.session, scope.id)
  end
  return close_scope(scope, idle and 'idle' or 'closed', receipt)
end

local function close_if_idle(scope)
  if not scope.closed and is_closed(scope) then
    local receipt = format('%d%s', scope.used, scope.id)
    update_receipt(receipt, close_partition(scope, receipt), 1)
  end
end

local function ceiling()
  return tonumber(meta.partition_records_ceiling or Default.partition_records_ceiling)
end

-- `rules` holds max, ttl, idle, session and opener; what it lacks comes from the policy.
local function open_partition(name, rules, at)
  local earlier = find_partition(name)
  local scope = open_scope(Kind.partition .. int(call('HINCRBY', root, 'openings', 1)))
  if earlier then
    close_if_idle(earlier)
    schedule('erase ' .. earlier.id)
    rules.reopened, rules.asserted = 1, queued
  end
  rules.name, rules.opened, rules.used, rules.skew = name, at, at, skew ~= 0 and skew or nil
  rules.max = rules.max or math.min(meta.partition_max_records or Default.partition_max_records, ceiling())
  rules.ttl = rules.ttl or floor((meta.partition_ttl_seconds or Default.partition_ttl_seconds) * Const.SECOND + 0.5)
  for field, value in pairs(rules) do
    set(scope, field, value)
  end
  call('HSET', base .. Key.partitions, name, scope.id)
  if scope.session then
    call('SADD', base .. Key.session .. scope.session, scope.id)
  end
  if scope.idle then
    schedule('expire ' .. scope.id, at + scope.idle)
  end
  return scope
end

-- Lets a name go, so that it holds no memory and its next write opens it anew.
local function retire_partition(scope)
  if call('HGET', base .. Key.partitions, scope.name) == scope.id then
    call('HDEL', base .. Key.partitions, scope.name)
    call('DEL', base .. Key.tally .. scope.name)
  end
  if scope.session then
    call('SREM', base .. Key.session .. scope.session, scope.id)
  end
  call('ZREM', base .. Key.scopes, scope.id)
  call('DEL', scope.prefix .. Key.state, scope.prefix .. Key.blocks)
end
