-- Makes contributions their own entries again.
-- In: once (2), whether to queue them for merging, then for each: id, terms. Out: the entry they left.
-- include: once groups
local seen = replay()
if seen then
  return seen
end

local journal, again, left = open_scope('j'), ARGV[3] == '1', ''
if again then
  allow_when_full() -- this is a step of an erasure
end
for i = 4, #ARGV, 2 do
  local record = find(ARGV[i])
  local entry = visible(record)
  if entry and entry.id ~= record.id then
    stamp()
    detach(record, entry)
    record.spans, left = post(record, ARGV[i + 1]), entry.id
    -- Times are unique in a scope's order, and an import may have taken this one.
    while call('ZCOUNT', journal.prefix .. Key.order, int(record.at), int(record.at)) > 0 do
      record.at = record.at + 1
    end
    save(record)
    enlist(record)
    if own_credit(record) ~= '' then
      set_level(record, own_credit(record))
    end
    if again then
      await_merging(record)
    end
  end
end
if left == '' then
  return again and done('') or refuse('not_merged')
end
-- Workers must read the day again, since it has entries that they passed over.
set(journal, 'author', ':')
set(journal, 'revision', (journal.revision or 0) + 1)
return done(left)
