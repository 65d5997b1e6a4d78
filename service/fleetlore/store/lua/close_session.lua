-- Closes a session and all its partitions.
-- In: once (2), session, caller, whether only the opener may close, a new receipt id. Out: the receipt (3).
-- include: once partitions
local seen = replay()
if seen then
  return seen
end

local session, receipt = ARGV[3], ARGV[6]
local ids = call('SMEMBERS', base .. Key.session .. session)
for _, id in ipairs(ids) do
  if ARGV[5] == '1' and open_scope(id).opener ~= ARGV[4] then
    return refuse('opener')
  end
end

allow_when_full()
stamp()
local earlier = call('HGET', base .. Key.closed_sessions, session)
if earlier then
  return done(read_receipt(earlier) or settle(earlier, 0, 0))
end
local erased = 0
for _, id in ipairs(ids) do
  local idle = is_closed(open_scope(id))
  local live = close_partition(open_scope(id), receipt)
  erased = erased + (idle and 0 or live)
end
call('HSET', base .. Key.closed_sessions, session, receipt)
schedule('retire_session ' .. session, now + 30 * Const.DAY)
return done(settle(receipt, erased, #ids))
