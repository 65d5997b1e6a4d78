-- include: space
local rows = {}
for _, entry in ipairs(call('XREVRANGE', base .. Key.changes, before and '(' .. before or '+', '-', 'COUNT', most)) do
  rows[#rows + 1] = entry[2][2] ~= '' and { entry[1], entry[2][2] } or nil
end
return rows
