-- include: records
local found = {}
for i, id in ipairs(ids) do
  local record = find(id) or find_heir(id)
  local entry = visible(record)
  found[i] = entry and not is_past(entry.scope) and in_reach(entry.scope, reach) and { entry.id, entry.scope.id, entry.number, record.edited or 0 } or false
end
return found
