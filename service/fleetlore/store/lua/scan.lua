-- Reads a scope's live records and contributions in write order, a page at a time.
-- In: scope, the first number, the number to stop before or ''.
-- Out: {where to go on, or -1 at the end; {number, record, ...}}.
-- include: records
local found = {}
local following = visit_page(open_scope(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]), function(record)
  found[#found + 1], found[#found + 2] = record.number, record.blob
end)
return { following, found }
