-- Stores a checkpoint, if its generation is current and the person's consent allows it.
-- In: once (2), user, generation, automatic (0 or 1), a draft (6). Out: id, status.
-- include: once store
return each_write(function()
  local consent, generation, id = read_person(ARGV[3])
  if ARGV[4] ~= generation then
    return refuse('generation')
  end

  -- A checkpoint's key lasts as long as its logbook. The usual copy outlives drop_space.
  once_key = once_key .. generation
  local logbook = open_scope(id)
  local kept = call('HGET', logbook.prefix .. Key.replies, ARGV[1]) or meta.epoch and call('GET', once_key)
  if kept then
    return replay_of(kept)
  elseif ARGV[5] == '1' and consent ~= 'on' then
    return refuse('consent', consent)
  end

  local new = draft(6)
  local known = call('HGET', logbook.prefix .. Key.lookup, new.lookup)
  if not known and over_quota(1) then
    return refuse('quota')
  end
  local at = stamp()
  if not known then
    call('HSETNX', base .. Key.people, ARGV[3], 'unknown 0')
    add(logbook, new, at)
  end
  local reply = known and known .. ' already_known' or new.id .. ' saved'
  call('HSET', logbook.prefix .. Key.replies, ARGV[1], ARGV[2] .. ' ' .. reply)
  return done(reply)
end)
