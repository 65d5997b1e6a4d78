if not meta.dropping then
  return '0'
end
allow_when_full()
local page = call('SCAN', cursor, 'MATCH', root .. '[0-9]*', 'COUNT', 1000)
for _, key in ipairs(page[2]) do
  if key:sub(1, #base) ~= base then
    call('UNLINK', key)
  end
end
return page[1]
