-- Stores a record in a partition, evicting the oldest at the cap.
-- In: once (2), name, session, queued at, a draft (6). Out: id, count, expiry, the evicted id.
-- include: once store partition_rules
local make_room -- defined by the first write that needs it
return each_write(function()
  local seen = replay()
  if seen then
    return seen
  end

  local name, session, new = ARGV[3], ARGV[4], draft(6)
  local scope = find_partition(name)
  local live, old = 0, nil
  if not scope then
    local refusal = session_refusal(session)
    if refusal then
      return refusal
    end
  elseif is_closed(scope) then
    return refuse('closed')
  elseif is_stale(scope, ARGV[5]) then
    return refuse('stale')
  elseif session ~= '' and session ~= scope.session then
    return session_refusal(session) or refuse('rules', describe_partition(scope))
  else
    live, old = live_count(scope), new.lookup ~= '' and visible(look_up(scope, new.lookup))
  end

  local full = scope and not old and live >= scope.max
  local expired = scope and scope.count - live or 0
  if not old and not full and expired == 0 and over_quota(1) then
    return refuse('quota')
  end

  local at = stamp()
  if not scope then
    -- include: partitions
    scope = open_partition(name, { opener = new.author, session = session ~= '' and session or nil, implicit = 1 }, at)
  end
  extend_backstop(scope, at)
  add(scope, new, at)
  if scope.idle then
    set(scope, 'used', at)
  end

  if not old and not full and expired == 0 then
    return done(format('%s %d %d ', new.id, live + 1, at + scope.ttl))
  end

  if not make_room then
    -- include: erase
    make_room = function(scope, old, full, expired)
      if old then
        leave_signpost(old)
        erase(old, 'replaced')
      end
      local evicted = full and evict_oldest(scope) or ''
      if expired > 0 then
        erase_expired(scope, 2) -- so that a busy partition stays bounded with no worker
      end
      return evicted
    end
  end
  local count = (old or full) and live or live + 1
  return done(format('%s %d %d %s', new.id, count, at + scope.ttl, make_room(scope, old, full, expired)))
end)
