-- include: memory/learnings/list memory/erasure/forgetting memory/rollback/listing memory/credit/retracting
local list = open_scope(scope_id)
allow_when_full()
stamp()

-- Takes from an heir the credit that it got from a rule.
local function disinherit(heir, past)
  local credit = pool(own_credit(heir), own_credit(past), -1)
  for _, inherited in ipairs(verdicts_in((ledger_of(past)))) do
    local verdict = find_verdict(ledger_of(heir), inherited.id, '')
    if verdict then
      unlist_verdict(verdict, heir)
      take_warrant(heir, verdict.at)
    end
  end
  if credit == '' then
    call('HDEL', heir.scope.prefix .. Key.credit, heir.id)
  else
    put(heir.scope, Key.credit, heir.id, credit)
  end
  set_level(heir, credit)
end

local function restore(past)
  for id in (past.heirs or ''):gmatch('[^,]+') do
    local heir = visible(find(id) or find(Const.REPLACED_ID .. id))
    if heir then
      disinherit(heir, past)
    end
  end
  local id = live_id(past.id)
  return_to_list(past, list, past.position,
    { id = id, ended = false, ender = false, round = false, position = false, heirs = false })
  count_replaced(-1)
  count_records(1)
  note_undone(receipt, id, 'restored', 1)
end

for _, target in ipairs(going) do
  if forget(target.id, receipt) > 0 then
    update_receipt(receipt, 1, 0)
    note_undone(receipt, target.id, 'not_restorable', bit_of(target.is_loss))
  end
end
for i, id in ipairs(returning) do
  local past = find(id)
  if i > 1 and budget_spent() then
    return 0
  elseif past and not look_up(list, past.lookup) and list.count < learnings_cap() then
    restore(past)
  end
end
return 1
