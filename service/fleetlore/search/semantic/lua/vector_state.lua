-- include: scopes
local state, waiting = fields(base .. Key.embedding), 0
if state.walk or not state.probe then
  return false
end
for _, id in ipairs(scope_ids) do
  local scope = open_scope(id)
  if scope.embedding then
    waiting = waiting + math.min(scope.count, scope.next - (scope.embedded or 0))
  end
end
return { state.probe, state.adopted, state.form, waiting }
