if call('HGET', base .. Key.embedding, 'adopted') ~= model then
  return refuse('model')
end
return call('VSIM', base .. scope_id .. ':' .. Key.vectors, 'FP32', vector, 'WITHSCORES', 'COUNT', most, 'EF', most)
