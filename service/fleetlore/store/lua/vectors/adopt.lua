-- Makes a job's model the space's. Another model's vectors are dropped, and all records embedded again.
-- In: job, the model's probe. Out: 0 if the model was changed too lately to change again; else 1.
-- include: vectors
local key = base .. Key.embedding
local state = fields(key)
if state.job ~= ARGV[1] then
  return 1
elseif state.probe then
  -- Workers that disagree, as in a rolling upgrade, must not undo each other's work without end.
  if state.replaced and now < state.replaced + 600 * Const.SECOND then
    return 0
  end
  restart_embedding()
  call('HSET', key, 'replaced', int(now))
end
local has_sets = type(redis.pcall('VCARD', root .. Key.vectors)) == 'number'
call('HSET', key, 'probe', ARGV[2], 'adopted', int(now), 'form', has_sets and 'set' or 'hash')
return 1
