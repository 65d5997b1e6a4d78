-- Stores a journal entry, and queues it for merging.
-- In: once (2), a draft (6), merge (0 or 1). Out: id.
-- include: once store
return each_write(function()
  local seen = replay()
  if seen then
    return seen
  elseif over_quota(1) then
    return refuse('quota')
  end

  local journal, new = open_scope('j'), draft(3)
  add(journal, new, stamp())
  if ARGV[9] == '1' then
    await_merging(new)
  end
  return done(new.id)
end)
