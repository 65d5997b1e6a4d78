-- Indexes records again: where they are, or at the end of their scope so that their block can go.
-- In: relocate (0 or 1), then for each: id, its tags as they were read, terms. Out: how many had changed since.
-- include: remove
local changed = 0
allow_when_full()
for i = 2, #ARGV, 3 do
  local record = find(ARGV[i])
  if record and visible(record) == record and record.scope.kind ~= 'e' then
    if unfold(record).tags ~= ARGV[i + 1] then
      changed = changed + 1
    elseif ARGV[1] == '1' then
      move(record, record.scope, { lookup = record.lookup, tags = record.tags, body = record.body, terms = ARGV[i + 2] })
      set(record.scope, 'author', ':')
    else
      unpost(record, record.spans)
      record.spans = post(record, ARGV[i + 2])
      save(record)
    end
  end
end
return changed
