-- include: contributions
local left = ''
if merge_again then
  allow_when_full() -- this is a step of an erasure
end
for _, freed in ipairs(contributions) do
  local record = find(freed.id)
  local entry = visible(record)
  if entry and entry.id ~= record.id and ledger_work < 1000 then
    stamp()
    set_free(record, entry, freed.terms)
    left = entry.id
    if merge_again then
      await_merging(record)
    end
  end
end
return (merge_again or left ~= '') and done(left) or refuse('not_merged')
