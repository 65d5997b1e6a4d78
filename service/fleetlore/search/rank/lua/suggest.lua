-- include: scopes
local prefix = open_scope(scope_id).prefix
local are_few = by_meaning and call('HLEN', prefix .. Key.ledgers) <= 24
return { call('HMGET', prefix .. Key.asked, unpack(terms)), are_few and call('HKEYS', prefix .. Key.ledgers) or {} }
