-- What a write to an open partition needs to know.
-- include: scopes
local SESSION_LIMIT = 1000

local function session_refusal(session)
  if not session then
    return nil
  elseif call('HEXISTS', base .. Key.closed_sessions, session) == 1 then
    return refuse('session_closed')
  elseif call('SCARD', base .. Key.session .. session) >= SESSION_LIMIT then
    return refuse('session_full', SESSION_LIMIT)
  end
end

-- A job queued before its partition was opened afresh was meant for the earlier opening.
local function is_stale(scope)
  return scope.reopened and queued and queued < (scope.asserted or scope.opened - (scope.skew or 0))
end

-- Once native expiry has taken a partition's records, their lengths are unknown and must not count.
local function notice_native_expiry(scope)
  if scope.horizon and now > scope.horizon then
    set(scope, 'length', 0)
  end
end

-- Keeps a partition's keys until well after a record written at `at` expires.
local function extend_native_expiry(scope, at)
  local hour = 3600 * Const.SECOND
  if (scope.horizon or 0) < at + scope.ttl + hour / 2 then
    notice_native_expiry(scope)
    set(scope, 'horizon', at + scope.ttl + hour)
    for _, key in ipairs(content_keys(scope)) do
      expire_natively(scope, key)
    end
  end
end

local function describe_partition(scope, session)
  local closed, ahead = is_closed(scope), scope.skew or 0
  return format('%d %d %d %d %d %d %s %s', closed and 0 or live_count(scope), scope.max, scope.ttl, scope.idle or 0,
    scope.opened - ahead, closed and (scope.closed or scope.used + scope.idle) - ahead or 0, session or scope.session or '', scope.opener)
end
