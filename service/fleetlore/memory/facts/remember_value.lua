-- include: memory/facts/superseding
local old = find_fact(new.lookup)
if old and unfold(old).body == new.body and may_restate(old, new) then
  date(new, stamp())
  restate(old, new)
  return done(old.id .. ' already_known ')
elseif over_quota(old and call('LLEN', history_key(old)) >= history_limit() and 0 or 1) then
  return refuse('quota')
end

local at = stamp()
if old and (is_overtaken(old) or occurred_by ~= '' and tonumber(occurred_by) < value_time(old)) then
  new.flags, new.ended = '', at - skew
  add(open_scope(Kind.earlier), new, at)
  file_in_history(new)
  trim_history(new)
  return done(new.id .. ' earlier ')
end
add(open_scope(Kind.fact), new, at)
if not old then
  return done(new.id .. ' added ')
end
trim_history(supersede(old, created(new), new.author))
return done(new.id .. ' updated ' .. old.id)
