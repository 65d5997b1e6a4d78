-- include: memory/facts/superseding
local facts = open_scope(Kind.fact)
local old = find_fact(new.lookup, exact)
if old and (exact or unfold(old).body == new.body) then
  if not may_restate(old, new) then
    return refuse('labels')
  end
  date(new, stamp())
  restate(old, new)
  return done(old.id .. ' already_known ')
elseif over_quota(old and call('LLEN', history_key(old)) >= history_limit() and 0 or 1) then
  return refuse('quota')
end

if is_overtaken(old) then
  new.flags, new.ended, new.ender = '', created(old), old.author
  add(open_scope(Kind.earlier), new, stamp())
  file_in_history(new)
  trim_history(new)
  return done(new.id .. ' earlier ')
end
add(facts, new, stamp())
if not old then
  return done(new.id .. ' added ')
end
trim_history(supersede(old, created(new), new.author))
return done(new.id .. ' updated ' .. old.id)
