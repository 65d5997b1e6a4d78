-- include: memory/facts/superseding
local earlier = value and unchanged(value)
local current = earlier and find_fact(earlier.lookup)
if not earlier then
  return refuse('changed')
elseif is_overtaken(current) then
  return refuse('overtaken')
end
local time = stamp() - skew
if earlier.scope.kind == Kind.fact then
  return done(earlier.id .. ' ')
end
local away = format('%s%d-%d:%s:%s,', earlier.away or '', earlier.ended or created(earlier), time, earlier.ender or '', actor)
if select(2, away:gsub(',', ',')) > Const.ABSENCES_KEPT then -- the two oldest become one
  away = away:gsub('^(%d+)%-%d+:?([^:,]*)[^,]*,%d+%-(%d+):?[^:,]*:?', '%1-%3:%2:')
end
local returned = reinstate(earlier, value.terms, { away = away, returned = queued or time, returner = false })
note('reverted', returned)
return done(returned.id .. ' ' .. (current and supersede(current, time, actor).id or ''))
