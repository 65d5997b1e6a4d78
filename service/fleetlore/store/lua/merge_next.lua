-- Gives the journal entries that are next to be merged, and ends the task when there are none.
-- In: how many. Out: {the space's settings, the journal's revision, {number, record, ...}}.
-- include: records work
local journal, found, bytes = open_scope('j'), {}, 0
allow_when_full()
local ids = call('ZRANGE', base .. Key.pending, 0, ARGV[1] - 1)
for _, id in ipairs(ids) do
  local record = find(id)
  if not record then
    call('ZREM', base .. Key.pending, id)
  elseif bytes < 200000 then
    found[#found + 1], found[#found + 2], bytes = record.number, record.blob, bytes + #record.blob
  end
end
if #ids == 0 then
  unset(journal, 'merging')
  finish('merge')
end
return { call('HGETALL', root), journal.revision or 0, found }
