-- include: scopes
local found = {}
for i, id in ipairs(scope_ids) do
  local prefix = open_scope(id).prefix
  local are_few = by_meaning and call('HLEN', prefix .. Key.ledgers) <= 24
  found[i] = { call('HMGET', prefix .. Key.asked, unpack(terms)), are_few and call('HKEYS', prefix .. Key.ledgers) or {} }
end
return found
