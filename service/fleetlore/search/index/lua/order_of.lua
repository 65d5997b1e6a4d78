-- include: records
local scope, found = open_scope(scope_id), {}
for _, number in ipairs(numbers) do
  local record = load(scope, number) or replacement(scope, number)
  found[#found + 1] = is_listed(record) and record.scope == scope and { record.at, record.number } or nil
end
return found
