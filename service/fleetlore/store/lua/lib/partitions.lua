-- Opening and closing partitions. The name leads to its latest opening, which is a scope.
-- include: erase
local SESSION_LIMIT = 1000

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
    settle(receipt, close_partition(scope, receipt), 1)
  end
end

local function session_refusal(session)
  if session == '' then
    return nil
  elseif call('HEXISTS', base .. Key.closed_sessions, session) == 1 then
    return refuse('session_closed')
  elseif call('SCARD', base .. Key.session .. session) >= SESSION_LIMIT then
    return refuse('session_full', SESSION_LIMIT)
  end
end

-- A job queued before its partition was opened afresh was meant for the earlier opening.
local function is_stale(scope, queued_at)
  return scope.reopened and queued_at ~= '' and tonumber(queued_at) + 1000 <= scope.opened
end

-- `rules` holds max, ttl, idle, session and opener; what it lacks comes from the policy.
local function open_partition(name, rules, at)
  local earlier = find_partition(name)
  local scope = open_scope('p' .. int(call('HINCRBY', root, 'openings', 1)))
  if earlier then
    close_if_idle(earlier)
    schedule('erase ' .. earlier.id)
    rules.reopened = 1
  end
  rules.name, rules.opened, rules.used = name, at, at
  rules.max = rules.max or tonumber(meta.partition_max_records or Default.partition_max_records)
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

-- Keeps a partition's keys until well after a record written at `at` expires.
local function extend_backstop(scope, at)
  local hour = 3600 * Const.SECOND
  if (scope.horizon or 0) < at + scope.ttl + hour / 2 then
    notice_backstop(scope)
    set(scope, 'horizon', at + scope.ttl + hour)
    for _, key in ipairs(content_keys(scope)) do
      backstop(scope, key)
    end
  end
end

local function describe_partition(scope)
  local closed = is_closed(scope)
  return format('%d %d %d %d %d %d %s %s', closed and 0 or live_count(scope), scope.max, scope.ttl, scope.idle or 0,
    scope.opened, closed and (scope.closed or scope.used + scope.idle) or 0, scope.session or '', scope.opener)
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
