-- include: memory/partitions/lifecycle
local scope, task = open_scope(scope_id), 'erase ' .. scope_id
local prefix = scope.prefix
allow_when_full()
if not scope.closed then
  return finish(task)
end

-- drop_space finds the keys of statements through their records, so such records are removed last.
if not scope.emptied and not (scope.restated and call('EXISTS', prefix .. Key.order) == 1) then
  for _, key in ipairs(content_keys(scope)) do
    call('UNLINK', key)
  end
  call('UNLINK', prefix .. Key.blocks, prefix .. Key.replies, prefix .. Key.asked)
  call('ZREM', base .. Key.unembedded, scope.id)
  set(scope, 'emptied', 1)
  note_erasure()
end

for _, member in ipairs(scope.judged and call('ZRANGE', prefix .. Key.order, 0, 255) or {}) do
  local number, id = read_listing(member)
  local record = { scope = scope, number = number, id = id }
  unlog_verdicts(record, verdicts_in((ledger_of(record))))
  save_ledger(record, '', 0)
  if budget_spent() then
    return 1
  end
end

local page, ids, lines = call('ZPOPMIN', prefix .. Key.order, 256), {}, {}
for i = 1, #page, 2 do
  ids[#ids + 1] = select(2, read_listing(page[i]))
  local reason = tonumber(page[i + 1]) <= scope.floor and 'expired' or scope.reason
  lines[#ids] = tombstone(ids[#ids], reason, scope.closed - skew, scope.name, reason == 'closed' and scope.closer,
    scope.closer == scope.opener and scope.opened or 0)
  note_change('erased', ids[#ids], scope.kind, nil, reason)
  if scope.restated then
    call('UNLINK', statements_of({ id = ids[#ids] }), folded_key(ids[#ids]))
  end
  erase_images(ids[#ids], scope.receipt)
end
if #ids > 0 then
  call('HDEL', base .. Key.ids, unpack(ids))
  leave_tombstones(lines)
  return 1
end

local hidden = scope.judged and call('HRANDFIELD', prefix .. Key.ledgers)
if hidden and drop_orphaned_verdict(scope, hidden) then
  return 1
end

if not scope.settled then
  set(scope, 'settled', 1)
  update_receipt(scope.receipt, 0, -1)
  call('HDEL', prefix .. Key.state, 'next', 'length', 'author', 'last', 'saved', 'cut', 'horizon', 'floor', 'dated', 'judged', 'asked', 'vectors', 'embedded')
end
-- A closed partition refuses writes for a while, unless it is opened afresh.
local free_at = scope.closed + closed_for()
if scope.name and now < free_at and call('HGET', base .. Key.partitions, scope.name) == scope.id then
  return postpone(task, free_at)
elseif scope.name then
  retire_partition(scope)
end
call('DEL', prefix .. Key.state)
finish(task)
