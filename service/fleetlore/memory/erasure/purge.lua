-- include: memory/erasure/erase
local hidden = base .. Key.to_purge

-- Does one bounded part of removing a hidden record, and says whether the record is now gone.
local function purge_some(scope, number, reason, receipt)
  local record = reason ~= 'vector' and load(scope, number)
  local id = record and has(record, Flag.merged) and members(record, 1)[1]
  if id then
    local member = find(id)
    detach(member, record)
    erase_images(id, receipt ~= '' and receipt or nil)
    hide(member, reason)
    purge(member)
    return false
  end
  drop_vector(scope, number, call)
  if record and unpost_some(record, 600) then
    spent = spent + 600
    return false
  elseif record then
    purge(record)
  end
  return record or reason == 'vector' or not drop_orphaned_verdict(scope, number)
end

allow_when_full()
while not budget_spent() do
  local item = call('LINDEX', hidden, 0)
  if not item then
    return finish('purge')
  end
  local scope, number, reason, receipt = item:match('^(%S+) (%d+) (%S+) (%S*)$')
  spent = spent + 1
  if reason == 'nothing' or index_later(open_scope(scope), number, reason) or purge_some(open_scope(scope), number, reason, receipt) then
    call('LPOP', hidden)
    if receipt ~= '' and reason ~= 'nothing' then
      await_recount(open_scope(scope), receipt)
    end
    if receipt ~= '' then
      update_receipt(receipt, 0, -1)
    end
  end
end
return 1
