-- include: memory/partitions/lifecycle
local scope = find_partition(name)
local live, old = 0, nil
if not scope then
  local refusal = session_refusal(session)
  if refusal then
    return refusal
  end
elseif is_closed(scope) or scope.keeping then
  return refuse('closed')
elseif is_stale(scope) then
  return refuse('stale')
elseif session and session ~= scope.session then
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
scope = scope or open_partition(name, { opener = new.author, session = session, implicit = 1 }, at)
extend_native_expiry(scope, at)
if old and queued and queued < asserted(old) then -- a later value has replaced it already
  new.lookup, old = '', new
end
add(scope, new, at)
if scope.idle then
  set(scope, 'used', at)
end

if old then
  note_replacement(old)
  erase(old, 'replaced')
end
local evicted = full and evict_oldest(scope) or ''
if expired > 0 then
  erase_expired(scope, 2) -- so that a busy partition stays bounded with no worker
end
return done(format('%s %d %d %s', new.id, (old or full) and live or live + 1, created(new) + scope.ttl, evicted))
