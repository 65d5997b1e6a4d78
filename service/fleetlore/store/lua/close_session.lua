-- Closes a session and all its partitions. A caller who may close only their own closes those, and the
-- session stays open for the others'.
-- In: once (2), session, caller, whether only the opener may close, a new receipt id. Out: the receipt (3).
-- include: once partitions
local seen = replay()
if seen then
  return seen
end

local session, receipt, chosen = ARGV[3], ARGV[6], {}
local ids = call('SMEMBERS', base .. Key.session .. session)
for _, id in ipairs(ids) do
  if ARGV[5] ~= '1' or open_scope(id).opener == ARGV[4] then
    chosen[#chosen + 1] = open_scope(id)
  end
end
if #chosen == 0 and #ids > 0 then
  return refuse('opener')
end

allow_when_full()
stamp()
local earlier = call('HGET', base .. Key.closed_sessions, session)
if earlier then
  return done(read_receipt(earlier) or settle(earlier, 0, 0))
end
local erased = 0
for _, scope in ipairs(chosen) do
  local idle = is_closed(scope)
  local live = close_partition(scope, receipt)
  erased = erased + (idle and 0 or live)
end
if #chosen == #ids then
  call('HSET', base .. Key.closed_sessions, session, receipt)
  schedule('retire_session ' .. session, now + 30 * Const.DAY)
end
return done(settle(receipt, erased, #chosen))
