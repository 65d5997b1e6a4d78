-- include: memory/erasure/forgetting
local key, entries = base .. Key.search .. receipt, base .. Key.to_empty .. receipt
allow_when_full()
actor = call('HGET', key, 'actor') or ''

local function has_changed(target)
  local fact = not target.whole and find(target.id)
  return fact and (fact.version or 0) ~= target.version
end

local function take(target)
  local record = find(target.id)
  if not visible(record) then
    return 0
  elseif target.revision then
    revise(record, target.revision)
    note_erasure()
    note_withdrawal(record)
    return bit_of(record.scope.kind ~= Kind.replaced)
  elseif not target.whole and has(record, Flag.merged) then
    note_undone(receipt, record.id, 'not_restorable', bit_of(target.is_loss and not has(record, Flag.sealed)))
    raise_flag(record, Flag.sealed)
    call('SADD', entries, record.id)
    return 0
  end
  return forget(record.id, receipt)
end

local function take_page()
  local erased = 0
  for _, target in ipairs(page.targets) do
    if has_changed(target) then
      return
    end
  end
  for _, target in ipairs(page.targets) do
    call('SREM', entries, target.id)
    local count = take(target)
    erased = erased + count
    if count > 0 then
      note_undone(receipt, target.id, 'not_restorable', bit_of(target.is_loss))
    end
  end
  call('HSET', key, 'cursor', page.following)
  update_receipt(receipt, erased, 0)
end

if page and page.cursor == call('HGET', key, 'cursor') then
  take_page()
end
local state = call('HMGET', key, 'search', 'before', 'cursor', 'queued')
local entry = state[3] == 'end' and call('SRANDMEMBER', entries)
if state[1] and (state[3] ~= 'end' or entry) then
  return { state[1], state[2], state[3], entry, state[4] or 2 ^ 53 }
elseif call('DEL', key) == 1 then
  if call('HINCRBY', root, 'searching', -1) <= 0 then
    call('HDEL', root, 'searching')
    call('UNLINK', base .. Key.moved)
  end
  await_earlier_purges(receipt)
  update_receipt(receipt, 0, -1)
end
finish('forget ' .. receipt)
