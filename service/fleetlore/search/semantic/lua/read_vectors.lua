local adopted, form = unpack(call('HMGET', base .. Key.embedding, 'adopted', 'form'))
local key, found = base .. scope_id .. ':' .. Key.vectors, {}
if adopted ~= model then
  return refuse('model')
elseif cursor then
  return call('HSCAN', key, cursor, 'COUNT', 1000)
end

local vectors = form == 'set' and {} or call('HMGET', key, unpack(numbers))
for i, number in ipairs(numbers) do
  local vector = vectors[i] or form == 'set' and (call('VEMB', key, number, 'RAW') or {})[2]
  if vector then
    found[#found + 1], found[#found + 2] = number, vector
  end
end
return { '0', found }
