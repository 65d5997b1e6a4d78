-- The hash of an erasure by phrase or by person has what it looks for, its cursor, and how far it reaches.
-- include: memory/erasure/forgetting
local function work_key(receipt)
  return base .. Key.traces .. receipt
end

-- Notes the latest partition and verdict, so that the erasure spares later ones. The clock cannot mark this
-- point, since a restore may bring times from the future.
local function reach_the_present(receipt)
  local latest = call('ZREVRANGE', base .. Key.verdicts, 0, 0)[1] or ''
  call('HSET', work_key(receipt), 'openings', meta.openings or 0, 'verdicts', latest:sub(1, 14) .. '~')
end

-- Erases a person's consent and logbook, and notes their digest for their queries. Gives their next generation.
local function forget_person(receipt, person)
  local _, generation, logbook = read_person(person.user)
  local others = call('HGET', work_key(receipt), 'person')
  call('HSET', work_key(receipt), 'person', others and others .. ' ' .. person.digest or person.digest)
  call('HDEL', base .. Key.people, person.user)
  call('HDEL', base .. Key.forgotten, person_digest(person.user))
  add_forgotten(person_digest(person.user), generation + 1)
  update_receipt(receipt, close_scope(logbook, 'reset', receipt), 1)
  return generation + 1
end
