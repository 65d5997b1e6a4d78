-- include: memory/learnings/list memory/erasure/forgetting memory/rollback/listing memory/corrections/images
local list = open_scope(scope_id)
allow_when_full()
stamp()

local function restore(past, position)
  local id = live_id(past.id)
  return_to_list(past, list, position,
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
for i, each in ipairs(returning) do
  local past = find(each.id)
  local twin = past and look_up(list, past.lookup)
  if i > 1 and budget_spent() then
    return 0
  elseif twin then -- the rule is listed again, so that copy gets its credit and pin
    pass_credit(past, twin)
    set_pin(twin, has(twin, Flag.pinned) or has(past, Flag.pinned))
  elseif past and list.count < learnings_cap() then
    restore(past, each.position)
  end
end
for _, each in ipairs(shares) do
  local image = find(each.id)
  if image then
    image.position = each.position
    save(image)
  end
end
return 1
