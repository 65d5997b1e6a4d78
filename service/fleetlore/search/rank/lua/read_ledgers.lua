-- include: ledger
local found, bytes = {}, 0
for i, spot in ipairs(places) do
  local entry = { scope = open_scope(spot.scope), number = spot.number }
  local lines = ledger_of(entry)
  found[i] = lines ~= '' and is_listed(load(entry.scope, entry.number)) and lines or ''
  bytes = bytes + #lines
  if bytes > 1000000 then
    break
  end
end
return found
