-- Erases a person's logbook and begins the next generation.
-- In: once (2), user, a new receipt id. Out: the new generation, the receipt (3).
-- include: once erase
local seen = replay()
if seen then
  return seen
end

local consent, generation, id = read_person(ARGV[3])
allow_when_full()
stamp()
call('HSET', base .. Key.people, ARGV[3], format('%s %d', consent, generation + 1))
return done(int(generation + 1) .. ' ' .. settle(ARGV[4], close_scope(open_scope(id), 'reset', ARGV[4]), 1))
