-- Stores vectors for the records that are still listed, unless the job's claim is void.
-- In: job, scope, then for each: number, id, the vector as bytes, the same as floats.
-- include: records
local job, form = unpack(call('HMGET', base .. Key.embedding, 'job', 'form'))
if job ~= ARGV[1] then
  return
end
local scope = open_scope(ARGV[2])
local key = scope.prefix .. Key.vectors
for i = 3, #ARGV, 4 do
  local record = load(scope, ARGV[i])
  if record and record.id == ARGV[i + 1] and visible(record) == record then
    if not scope.vectors then
      set(scope, 'vectors', form)
    end
    if form == 'set' then
      call('VADD', key, 'FP32', ARGV[i + 3], ARGV[i], 'Q8')
    else
      call('HSET', key, ARGV[i], ARGV[i + 2])
    end
  end
end
backstop(scope, key)
