-- Reads a page of partitions.
-- In: cursor. Out: {next cursor, {name, the partition, its tombstone counts}, ...}.
-- include: partitions
local page = call('HSCAN', base .. Key.partitions, ARGV[1], 'COUNT', 100)
local found = { page[1] }
for i = 1, #page[2], 2 do
  local name = page[2][i]
  found[#found + 1] = { name, describe_partition(open_scope(page[2][i + 1])), call('HGETALL', base .. Key.tally .. name) }
end
return found
