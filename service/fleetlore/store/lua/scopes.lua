-- Reads a page of the open scopes, in an order that records only ever move forward in:
-- partitions, learnings, the journal, facts, their earlier values, logbooks.
-- In: a bound as ZREVRANGEBYLEX takes it. Out: {scope, live records, ...}.
-- include: scopes
local found = {}
for _, id in ipairs(call('ZREVRANGEBYLEX', base .. Key.scopes, ARGV[1], '-', 'LIMIT', 0, 200)) do
  local scope = open_scope(id)
  found[#found + 1], found[#found + 2] = id, is_closed(scope) and 0 or live_count(scope)
end
return found
