-- include: memory/erasure/traces/work
local key, task = work_key(receipt), 'forget_traces ' .. receipt
local state = fields(key)
actor = state.actor or ''
allow_when_full()
if advance and advance.cursor == state.cursor then
  state.cursor = advance.following
  call('HSET', key, 'cursor', state.cursor)
end

if state.cursor and state.cursor ~= 'end' then
  return { state.search or false, state.person or false, state.cursor }
elseif call('DEL', key) == 1 then
  note_erasure() -- the deleted hash held the phrases, which must leave the disk too
  await_earlier_purges(receipt)
  update_receipt(receipt, 0, -1)
end
finish(task)
