-- Reads a page of a scope's live records and contributions whole, in write order.
-- In: scope, the first number, the number to stop before or ''.
-- Out: {where to go on, or -1 at the end; the scope's next number; that of earlier values; the learnings' version
--       and, at the end, their order; {{number, record, credit, warrants, cited digests, pending}, ...}}.
-- include: credit
local scope, found = open_scope(ARGV[1]), {}
local following = visit_page(scope, tonumber(ARGV[2]), tonumber(ARGV[3]), function(record)
  local credit, warrants = own_credit(record), {}
  if credit ~= '' or scope.kind == 'j' then -- an entry also keeps what its contributions cited
    warrants = call('HMGET', scope.prefix .. Key.warrants, record.id, record.id .. '#')
  end
  local pending = scope.merging and call('ZSCORE', base .. Key.pending, record.id) and 1 or 0
  local row = { record.number, record.blob, credit, warrants[1] or '', warrants[2] or '', pending }
  found[#found + 1] = row
  return #row[3] + #row[4] + #row[5]
end)
local order = following < 0 and call('LRANGE', scope.prefix .. Key.list, 0, -1) or {}
return { following, scope.next, open_scope('e').next, scope.version or 0, order, found }
