-- include: records
local scope, fields, found = open_scope(scope_id), {}, {}
for number in numbers:gmatch('%d+') do
  fields[#fields + 1] = number
end
-- There may be thousands, so this reads only their heads. A fetch says whether they are alive.
for i, blob in ipairs(call('HMGET', scope.prefix .. Key.records, unpack(fields))) do
  local record = not blob and replacement(scope, tonumber(fields[i]))
  local at = blob and blob:match('^%S+ (%d+) %S* %S*  ') or record and int(record.at)
  found[#found + 1] = at and at .. ' ' .. (record and int(record.number) or fields[i]) or nil
end
return table.concat(found, ' ')
