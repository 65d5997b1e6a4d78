-- include: records
local found = {}
for i, id in ipairs(ids) do
  local record = find(id) or find(Const.REPLACED_ID .. id)
  for _ = 1, 8 do
    local heir = record and record.heirs and record.heirs:match('[^,]+')
    record = heir and (find(heir) or find(Const.REPLACED_ID .. heir)) or record
  end
  local entry = visible(record or nil)
  found[i] = entry and not is_past(entry.scope) and { entry.id, entry.scope.id, entry.number, record.edited or 0 } or false
end
return found
