-- include: upkeep/lua/faults
mend_if(mend)
local scope = open_scope(scope_id)
local order = scope.prefix .. Key.order
if is_closed(scope) then
  return { faults, 0 }
end

local page = call('ZRANGE', order, first, first + 255, 'WITHSCORES')
for i = 1, #page, 2 do
  local number, id = read_listing(page[i])
  -- An expired record's content may have gone by native expiry.
  local present = tonumber(page[i + 1]) <= cutoff(scope) or call('HEXISTS', scope.prefix .. Key.records, int(number)) == 1
  if fails(present, 'lost record') then
    call('ZREM', order, page[i])
    call('HDEL', base .. Key.ids, id)
    call('LREM', scope.prefix .. Key.list, 0, id)
  end
end

if #page < 512 then
  if fails(scope.count == call('ZCARD', order), 'count') then
    set(scope, 'count', call('ZCARD', order))
  end
  local has_list = scope.kind == Kind.learning or scope.kind == Kind.replaced and scope.id ~= Const.UNDO
  fails(not has_list or call('LLEN', scope.prefix .. Key.list) == scope.count, 'learnings list')
  fails(not scope.max or live_count(scope) <= scope.max, 'partition cap')
  local task = 'expire ' .. scope.id
  local will_expire = scope.ttl and scope.count > 0 or call('EXISTS', scope.prefix .. Key.expiring) == 1
  if fails(not will_expire or call('ZSCORE', base .. Key.work, task), 'unscheduled work') then
    schedule(task)
  end
end
return { faults, bit_of(#page == 512) }
