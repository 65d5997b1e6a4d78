-- include: transfer/lua/restoring records
local found = {}
for i, id in ipairs(ids) do
  local record = find(id)
  found[i] = visible(record) and stored(record) or false
end
return found
