-- Says whose vectors a space holds.
-- In: scopes. Out: {} if none can be used yet; or
--     {the model's probe, when it was adopted, 'set' or 'hash', about how many of these scopes' records wait}.
-- include: scopes
local state, waiting = fields(base .. Key.embedding), 0
if state.walk or not state.probe then
  return {}
end
for _, id in ipairs(ARGV) do
  local scope = open_scope(id)
  if scope.embedding then
    waiting = waiting + math.min(scope.count, scope.next - (scope.embedded or 0))
  end
end
return { state.probe, state.adopted, state.form, waiting }
