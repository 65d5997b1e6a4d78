-- Says what a read may see.
-- In: user, then the scopes wanted: f, j, l<agent>, c (the user's logbook) or p<name>.
-- Out: {the space's settings, consent, generation, {scope, records, their total length, blocks}, ...}.
-- include: scopes
local consent, generation, logbook = read_person(ARGV[1])
local found = { call('HGETALL', root), consent, generation }
for i = 2, #ARGV do
  local wanted, scope = ARGV[i], nil
  if wanted:sub(1, 1) == 'p' then
    scope = find_partition(wanted:sub(2))
  else
    scope = open_scope(wanted == 'c' and logbook or wanted)
  end
  if scope and not is_closed(scope) then
    if scope.idle then -- a partition that is being read is not idle
      allow_when_full()
      set(scope, 'used', math.max(now, scope.used))
    end
    if scope.count > 0 then
      found[#found + 1] = { scope.id, scope.count, scope.length, call('HKEYS', scope.prefix .. Key.blocks) }
    end
  end
end
return found
