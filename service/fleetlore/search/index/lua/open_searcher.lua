-- include: edits
local consent, generation, logbook = read_person(user)
local found = {}

local function consider(scope, is_use)
  if scope and not is_closed(scope) then
    if is_use and scope.idle then -- a partition that is being read is not idle
      allow_when_full()
      set(scope, 'used', math.max(now, scope.used))
    end
    local blocks = scope.count > 0 and call('HKEYS', scope.prefix .. Key.blocks)
    if blocks and #blocks > 0 then
      local position, tail = last_edits(scope, scope.wide and 128 or 16)
      found[#found + 1] = { scope.id, scope.count, scope.length, blocks, scope.dated or 0,
        scope.name or '', scope.asked or 0, scope.next, scope.saved or 0, position, tail }
    end
  end
end

for _, name in ipairs(partitions) do
  consider(find_partition(name), true)
end
consider(with_logbook and logbook)
for _, id in ipairs(others) do
  consider(open_scope(id))
end
return { call('HGETALL', root), now - skew, consent, generation, found }
