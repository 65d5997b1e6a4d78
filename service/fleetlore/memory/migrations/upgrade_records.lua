-- include: statements contributions
allow_when_full()
for _, each in ipairs(records) do
  local record = find(each.id)
  if visible(record) then
    if each.lookup and record.lookup ~= '' and record.lookup == each.old_lookup and record.lookup ~= each.lookup then
      -- If another fact has that lookup, this one goes without, and the next step pools the two.
      call('HDEL', record.scope.prefix .. Key.lookup, record.lookup)
      record.lookup = call('HSETNX', record.scope.prefix .. Key.lookup, each.lookup, record.id) == 1 and each.lookup or ''
    end
    save(unfold(record)) -- which sets a long body apart
    if record.entry == '' then
      if not held_traits(record) then
        rebuild_traits(record)
      end
      list_times(record)
    else
      widen_traits(visible(record), record)
    end
  end
end
