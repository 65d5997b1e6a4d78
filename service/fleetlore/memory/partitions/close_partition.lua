-- include: memory/partitions/lifecycle
local scope = find_partition(name)
if scope and not may_close(closer, scope) then
  return refuse('opener')
elseif scope and is_stale(scope) then
  return refuse('stale')
end

local kept = {}
for _, id in ipairs(keep) do
  local record = visible(find(id))
  if record and record.scope == scope then
    kept[#kept + 1] = id
  elseif not (record and record.scope.kind == Kind.fact and scope and (scope.closed or scope.keeping)) then
    return refuse('keep', id) -- one that is a fact already was kept by an earlier try
  end
end

allow_when_full()
local at = stamp()
-- A name that was never used is closed too, so that a late write cannot open it.
scope = scope or open_partition(name, { opener = closer.agent }, at)
close_if_idle(scope)
if #kept > 0 then
  call('RPUSH', scope.prefix .. Key.list, unpack(kept))
end
if scope.closed or scope.keeping then
  return done(read_receipt(scope.receipt) or update_receipt(scope.receipt, 0, 0))
elseif #kept == 0 then
  return done(update_receipt(receipt, close_partition(scope, receipt), 1))
end
-- It takes no more writes, and closes with the last of the steps that turn these into facts.
set(scope, 'keeping', 1)
set(scope, 'receipt', receipt)
unset(scope, 'idle')
schedule('keep ' .. name)
return done(update_receipt(receipt, 0, 1))
