-- include: credit
local scope, found = open_scope(scope_id), {}
local function kept_from(record)
  return scope.ttl and last_written(record) > record.at and last_written(record) - skew or false
end

local following = visit_page(scope, first, stop, function(record)
  local credit, folded = whole_credit(record), folded_lines(record)
  found[#found + 1] = { stored(record), credit, bit_of(is_pending(record)), kept_from(record), folded }
  return #table.concat(credit) + #folded
end)
local order = (following or scope.kind ~= Kind.learning) and {} or call('LRANGE', scope.prefix .. Key.list, 0, -1)
return { found, following, scope.next, scope.version or 0, order, now - skew }
