-- Reads a page of the people who have a logbook or have chosen, or one of them.
-- In: cursor, a user or ''. Out: {next cursor, {user, consent, generation, checkpoints}, ...}.
-- include: scopes
local page = ARGV[2] ~= '' and { '0', { ARGV[2] } } or call('HSCAN', base .. Key.people, ARGV[1], 'COUNT', 200)
local found = { page[1] }
for i = 1, #page[2], 2 do
  local consent, generation, id = read_person(page[2][i])
  found[#found + 1] = { page[2][i], consent, generation, open_scope(id).count }
end
return found
