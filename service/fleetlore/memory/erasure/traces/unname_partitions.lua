-- include: memory/partitions/lifecycle memory/erasure/traces/work
local state = call('HMGET', work_key(receipt), 'openings', 'actor')
local openings, all = tonumber(state[1] or 0), true
actor = state[2] or ''

-- Closes a partition and gives its scope. Gives nothing if the partition was opened after the erasure began,
-- or is still moving the records that it keeps.
local function closed(name)
  local scope = find_partition(name)
  if not scope or tonumber(scope.id:sub(2)) > openings then
    return nil
  elseif scope.keeping then
    all = false
    return nil
  end
  close_if_idle(scope)
  if not scope.closed then
    update_receipt(receipt, close_partition(scope, receipt), 1)
  end
  return scope
end

allow_when_full()
for _, name in ipairs(sessions) do
  local scope = closed(name)
  if scope then
    unset(scope, 'session')
  end
end
for _, name in ipairs(names) do
  local scope = closed(name)
  if scope then
    call('HDEL', base .. Key.partitions, name)
    call('DEL', base .. Key.tally .. name)
    unset(scope, 'name')
    schedule('erase ' .. scope.id)
  end
end
return bit_of(all)
