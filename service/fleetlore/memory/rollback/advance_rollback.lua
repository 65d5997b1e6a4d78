-- include: memory/erasure/forgetting
local key = receipt_key(receipt)
local search, cursor, by, epoch, ends = unpack(call('HMGET', key, 'search', 'cursor', 'actor', 'epoch', 'ends'))
allow_when_full()
search = epoch == (meta.epoch or '0') and search
if search and advance and advance.cursor == cursor then
  cursor = advance.following
  call('HINCRBY', key, 'not_restorable', int(advance.not_restorable + #advance.lost))
  for _, id in ipairs(advance.lost) do
    list_once(key, 'lost', id)
  end
  if cursor == 'erasing' then
    actor = by
    begin_search(receipt, advance.search)
  end
  if cursor then
    call('HSET', key, 'cursor', cursor)
  else
    call('HDEL', key, 'search', 'cursor', 'actor', 'ends')
    update_receipt(receipt, 0, -1)
  end
end
if search and cursor then
  return { search, cursor, ends }
end
finish('rollback ' .. receipt)
