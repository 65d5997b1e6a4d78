-- Applies merge decisions in write order. Stops where another worker got ahead or an entry has changed.
-- In: epoch, the journal's revision, then for each: id, the entry's number or '', its tags' terms,
--     whether its wording adds something, and that wording's terms.
-- Out: {how many were applied, why it stopped: 'done', 'raced' or 'target'}.
-- include: groups
local journal, applied = open_scope('j'), 0
if ARGV[1] ~= (meta.epoch or '0') or tonumber(ARGV[2]) ~= (journal.revision or 0) then
  return { 0, 'raced' }
end
allow_when_full()
for i = 3, #ARGV, 5 do
  if call('ZRANGE', base .. Key.pending, 0, 0)[1] ~= ARGV[i] then
    return { applied, 'raced' }
  end
  if ARGV[i + 1] ~= '' then
    local entry = load(journal, ARGV[i + 1])
    if not entry or visible(entry) ~= entry or has(entry, 's') then
      return { applied, 'target' }
    end
    local record = visible(find(ARGV[i]))
    -- A restored entry may already have contributions of its own.
    if record and not has(record, 'e') then
      attach(record, entry, ARGV[i + 2], ARGV[i + 3] == '1' and ARGV[i + 4])
    end
  end
  call('ZREM', base .. Key.pending, ARGV[i])
  applied = applied + 1
end
return { applied, 'done' }
