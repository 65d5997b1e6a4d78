-- include: statements
local fact = visible(find(id))
if not fact or fact.id ~= id or fact.scope.kind ~= Kind.fact then
  return {}
end
local first, other = find_fact(lookup), variant and find_fact(variant)
for _, twin in ipairs({ first or fact, other or fact }) do
  if twin.id ~= id and joined(unfold(twin).labels, unfold(fact).labels) then
    return { stored(fact), stored(twin) }
  end
end
if not first or variant and not other and first.id ~= id then
  allow_when_full()
  set_lookup(fact, first and variant or lookup)
  save(fact)
end
return {}
