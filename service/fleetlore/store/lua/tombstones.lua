-- Reads a page of the space's tombstones, newest first.
-- In: a partition's name or '', the first position. Out: {counts by reason, records expired but not yet swept, lines}.
-- include: scopes
local scope = ARGV[1] ~= '' and find_partition(ARGV[1])
return {
  call('HGETALL', base .. Key.tally .. ARGV[1]),
  scope and not scope.closed and scope.count - live_count(scope) or 0,
  call('LRANGE', base .. Key.tombstones, ARGV[2], int(ARGV[2] + 1999)),
}
