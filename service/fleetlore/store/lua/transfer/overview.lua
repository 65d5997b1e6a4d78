-- Reads where a space stands as an export or import begins.
-- Out: {settings, now, tombstone counts, journal entries expired but not yet swept,
--       the next number of the journal, of facts and of their earlier values}.
-- include: scopes
local journal = open_scope('j')
return {
  call('HGETALL', root), now, call('HGETALL', base .. Key.tally), journal.count - live_count(journal),
  journal.next, open_scope('f').next, open_scope('e').next,
}
