if not meta.dropping then
  return '0'
end
allow_when_full()
local page = call('SCAN', cursor, 'MATCH', root .. '[0-9]*', 'COUNT', 1000)
for _, key in ipairs(page[2]) do
  if tonumber(key:match('^%d+', #root + 1)) < tonumber(meta.epoch or 0) then -- a later epoch is a restore's
    call('UNLINK', key)
  end
end
return page[1]
