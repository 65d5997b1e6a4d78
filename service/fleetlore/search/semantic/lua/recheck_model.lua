-- include: work
if meta.semantic == 'true' then
  allow_when_full()
  if call('HSETNX', base .. Key.embedding, 'doubted', 1) == 1 then
    schedule('embed')
  end
end
