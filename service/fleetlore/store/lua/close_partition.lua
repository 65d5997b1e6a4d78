-- Closes a partition, after turning chosen records into facts.
-- In: once (2), name, caller, whether only the opener may close, queued at, a new receipt id, then a draft (6)
--     for each record to keep. Out: the receipt (3).
-- include: once partitions
local seen = replay()
if seen then
  return seen
end

local name, receipt = ARGV[3], ARGV[7]
local scope = find_partition(name)
if scope and ARGV[5] == '1' and scope.opener ~= ARGV[4] then
  return refuse('opener')
elseif scope and is_stale(scope, ARGV[6]) then
  return refuse('stale')
end

local kept = {}
for i = 8, #ARGV, 6 do
  local record = visible(find(ARGV[i]))
  if record and record.scope == scope then
    kept[#kept + 1] = { record, draft(i) }
  elseif not (record and record.scope.id == 'f' and scope and scope.closed) then -- else an earlier try kept it
    return refuse('keep', ARGV[i])
  end
end

allow_when_full()
local at = stamp()
-- A name that was never used is closed too, so that a late write cannot open it.
scope = scope or open_partition(name, { opener = ARGV[4] }, at)
close_if_idle(scope)
if scope.closed then
  return done(read_receipt(scope.receipt) or settle(scope.receipt, 0, 0))
end
for _, pair in ipairs(kept) do
  local facts, new = open_scope('f'), pair[2]
  if call('HEXISTS', facts.prefix .. Key.lookup, new.lookup) == 1 then
    new.lookup = ''
  end
  move(pair[1], facts, new)
  set(facts, 'author', ':')
end
return done(settle(receipt, close_partition(scope, receipt), 1))
