-- include: memory/facts/superseding memory/corrections/images
local fact, twin = if_unchanged(read), if_unchanged(twin_read)
if not (fact and twin) then
  return 0
elseif not joined(fact.labels, twin.labels) then
  return false
end
allow_when_full()
stamp()

-- The twin gets no tombstone, since nothing that it said is erased.
pass_credit(twin, fact)
erase_images(twin.id)
drop_statements(twin)
unlist(twin)
clear(twin)
call('HDEL', base .. Key.ids, twin.id)
call('LREM', history_key(twin), 1, twin.id)
count_records(-1)
note('merged', twin, twin.author)

if fact.scope.kind == Kind.fact and twin.scope.kind == Kind.fact and (fact.lookup == '' or twin.lookup == words) then
  set_lookup(fact, twin.lookup)
end
revise(fact, revision)
note_move(fact)
if tenures then
  fact.away, fact.ended, fact.ender = tenures.away, tenures.ended or fact.ended, tenures.ender
  fact.returned = twin.returned and math.max(twin.returned, fact.returned or 0) or fact.returned
  save(fact)
end
if fact.scope.kind == Kind.earlier then
  call('LREM', history_key(fact), 1, fact.id)
  file_in_history(fact)
  if twin.scope.kind == Kind.fact then
    note('restored', reinstate(fact, revision.left.terms, {}))
  end
end
return 1
