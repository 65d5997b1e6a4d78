-- include: statements
local known = fact_for(new, variant)
if known and may_restate(known, new) then
  date(new, stamp())
  restate(known, new)
  return done(known.id .. ' already_known ')
elseif over_quota(1) then
  return refuse('quota')
end

local at = stamp()
if known then
  retire(known)
end
add(open_scope(Kind.fact), new, at)
return done(new.id .. ' added ')
