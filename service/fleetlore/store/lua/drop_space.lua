-- Hides a whole space at once, by beginning its next epoch.
-- In: once (2), a new receipt id. Out: the receipt (3).
-- include: once receipts work
local seen = replay()
if seen then
  return seen
end

local epoch, prefix, name = int((meta.epoch or 0) + 1), shard()
call('DEL', root)
-- `dropping` is the oldest epoch that may still have keys.
call('HSET', root, 'format', Const.FORMAT, 'epoch', epoch, 'dropping', meta.dropping or meta.epoch or '0')
call('SREM', prefix .. Key.spaces, name)
meta.epoch, base = epoch, root .. epoch .. ':'
schedule('drop_epochs ' .. ARGV[3])
return done(settle(ARGV[3], tonumber(meta.records or 0), 1))
