-- include: memory/facts/superseding
local earlier = value and unchanged(value)
if not earlier then
  return refuse('changed')
elseif is_overtaken(find_fact(earlier.lookup)) then
  return refuse('overtaken')
elseif earlier.scope.kind == Kind.fact then
  stamp()
  return done(earlier.id .. ' ')
end
local returned, superseded = bring_back(earlier, value.terms, actor)
note('reverted', returned)
return done(returned.id .. ' ' .. (superseded and superseded.id or ''))
