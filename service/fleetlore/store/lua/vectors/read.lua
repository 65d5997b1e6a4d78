-- Reads one scope's vectors, unless the space's model has changed.
-- In: when the model was adopted, scope, then one of:
--   'nearest', a vector as floats, how many. Out: {number, similarity from 0 to 1, ...}, nearest first.
--   'scan', a cursor. Out: {the next cursor, {number, vector, ...}}.
--   'pick', numbers. Out: {number, vector, ...}.
-- include: space
local adopted, form = unpack(call('HMGET', base .. Key.embedding, 'adopted', 'form'))
local key, way = base .. ARGV[2] .. ':' .. Key.vectors, ARGV[3]
if adopted ~= ARGV[1] then
  return refuse('model')
elseif way == 'nearest' then
  return call('VSIM', key, 'FP32', ARGV[4], 'WITHSCORES', 'COUNT', ARGV[5], 'EF', ARGV[5])
elseif way == 'scan' then
  return call('HSCAN', key, ARGV[4], 'COUNT', 1000)
end

local found = {}
for i = 4, #ARGV do
  local vector
  if form == 'set' then
    vector = (call('VEMB', key, ARGV[i], 'RAW') or {})[2]
  else
    vector = call('HGET', key, ARGV[i])
  end
  if vector then
    found[#found + 1], found[#found + 2] = ARGV[i], vector
  end
end
return found
