-- Stores a fact.
-- In: once (2), a draft (6). Out: id, status, the id that it superseded.
-- include: once store
return each_write(function()
  local seen = replay()
  if seen then
    return seen
  end

  local facts, new = open_scope('f'), draft(3)
  local old = look_up(facts, new.lookup)

  if old and unfold(old).body == new.body then
    return add_tags(old, new) and done(old.id .. ' already_known ') or refuse('tags')
  end

  local history, limit = base .. Key.history .. new.lookup, tonumber(meta.history_limit or Default.history_limit)
  if over_quota(old and call('LLEN', history) >= limit and 0 or 1) then
    return refuse('quota')
  end
  add(facts, new, stamp())
  if not old then
    return done(new.id .. ' added ')
  end

  -- include: erase
  leave_signpost(old)
  move(old, open_scope('e'), { lookup = old.lookup, tags = old.tags, body = old.body, terms = '' })
  for _ = 1, call('LPUSH', history, old.id) - limit do
    erase(find(call('LINDEX', history, -1)), 'retention')
  end
  return done(new.id .. ' updated ' .. old.id)
end)
