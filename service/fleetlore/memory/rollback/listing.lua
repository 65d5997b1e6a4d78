-- Puts a learning back in the list that it had left.
-- include: memory/erasure/erase
local function return_to_list(rule, list, position, changes)
  local new, order = copy_of(rule), list.prefix .. Key.list
  call('LREM', rule.scope.prefix .. Key.list, 1, rule.id)
  move(rule, list, new, changes)
  end_run(list)
  local later = call('LINDEX', order, position - 1)
  if later then
    call('LINSERT', order, 'BEFORE', later, new.id)
  else
    call('RPUSH', order, new.id)
  end
  raise_version(list)
  note('restored', new)
end
