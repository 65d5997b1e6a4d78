-- include: contributions
local changed = 0
allow_when_full()
for _, indexed in ipairs(records) do
  local record = find(indexed.id)
  local entry = visible(record)
  if entry and (ledger_work > 2000 or not is_as_read(record, indexed)) then
    changed = changed + 1
  elseif entry and entry ~= record then
    repost_facets(record, entry, indexed.lent)
  elseif entry and relocate then
    move(record, record.scope, { lookup = record.lookup, labels = record.labels, body = record.body, terms = indexed.terms })
    end_run(record.scope)
  elseif entry then
    repost(record, indexed.terms)
  end
end
return changed
