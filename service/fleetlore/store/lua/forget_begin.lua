-- Begins to forget by tag or agent: records the search, which covers all that was written until now.
-- In: once (2), a new receipt id, what to look for (JSON, without text). Out: the receipt's id.
-- include: once receipts work
local seen = replay()
if seen then
  return seen
end

allow_when_full()
call('HSET', base .. Key.search .. ARGV[3], 'search', ARGV[4], 'before', int(stamp()), 'cursor', '')
if meta.restoring then -- an unfinished restore applies the search to what is still to come
  call('HSET', root, 'searches', (meta.searches or '') .. ARGV[4] .. '\n')
end
settle(ARGV[3], 0, 1)
schedule('forget ' .. ARGV[3])
return done(ARGV[3])
