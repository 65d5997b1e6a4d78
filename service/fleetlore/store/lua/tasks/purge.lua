-- Removes records that are hidden already, and the contributions of those that were entries.
-- include: erase
local doomed = base .. Key.doomed
allow_when_full()
while not tired() do
  local item = call('LINDEX', doomed, 0)
  if not item then
    return finish('purge')
  end
  local scope, number, reason, receipt = item:match('^(%S+) (%d+) (%S+) (%S*)$')
  local record = load(open_scope(scope), number)
  local id = record and has(record, 'e') and members(record, 1)[1]
  if id then
    local member = find(id)
    detach(member, record)
    hide(member, reason)
    purge(member)
  else
    if record then
      purge(record)
    end
    effort = effort + 1
    call('LPOP', doomed)
    if receipt ~= '' then
      settle(receipt, 0, -1)
    end
  end
end
