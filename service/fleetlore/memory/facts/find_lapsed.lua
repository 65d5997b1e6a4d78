-- include: statements
local record = visible(find(id))
local may_lapse = record and record.lapses
if may_lapse then
  set_lifetime(record) -- repeats may have put the first end off
  if record.lapses and record.lapses <= now then
    return stored(record)
  end
end
allow_when_full()
finish('lapse ' .. id)
if may_lapse then
  save(record)
  list_times(record)
end
