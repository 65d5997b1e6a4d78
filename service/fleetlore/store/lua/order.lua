-- Reads part of a scope's order, newest first.
-- In: scope, earliest and latest time, how many. Out: {"number id", time, ...}.
-- include: scopes
local scope = open_scope(ARGV[1])
local since = int(math.max(tonumber(ARGV[2]), cutoff(scope) + 1))
return call('ZREVRANGEBYSCORE', scope.prefix .. Key.order, ARGV[3], since, 'WITHSCORES', 'LIMIT', 0, ARGV[4])
