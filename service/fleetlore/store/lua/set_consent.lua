-- Records a person's choice about automatic saving.
-- In: once (2), user, consent. Out: generation.
-- include: once scopes
local seen = replay()
if seen then
  return seen
end

local _, generation = read_person(ARGV[3])
if ARGV[4] ~= 'on' then
  allow_when_full() -- consent can always be withdrawn
end
stamp()
call('HSET', base .. Key.people, ARGV[3], ARGV[4] .. ' ' .. generation)
return done(generation)
