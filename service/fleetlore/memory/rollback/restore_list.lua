-- include: memory/rollback/listing
local rule, list = if_unchanged(read), open_scope(scope_id)
if not rule then
  return 0
end
allow_when_full()
stamp()
if rule.scope.kind == Kind.replaced then -- the team's list has dropped it since
  count_replaced(-1)
  count_records(1)
end
local id = live_id(rule.id)
local twin = rule.scope ~= list and look_up(list, rule.lookup)
if twin then -- its author has written it again
  put_credit(rule, unpack(whole_credit(twin)))
  local writer, worded = twin.edited and twin.editor or twin.author, twin.edited or created(twin)
  erase(twin, 'replaced')
  if writer == agent and worded >= since and worded <= latest then -- the erasure would have taken it
    update_receipt(receipt, 1, 0)
    note_undone(receipt, twin.id, 'not_restorable', 0)
  end
end
if rule.scope ~= list then
  raise_version(rule.scope)
  return_to_list(rule, list, position, { id = id, ended = false, ender = false, round = false, position = false, heirs = false })
end
note_undone(receipt, id, 'restored', 1)
return 1
