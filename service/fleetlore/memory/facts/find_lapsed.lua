-- include: statements
local record, task = visible(find(id)), 'lapse ' .. id
if record and record.lapses and record.lapses <= now then
  return stored(record)
end
allow_when_full()
finish(task)
if record and record.lapses then
  list_times(record)
end
