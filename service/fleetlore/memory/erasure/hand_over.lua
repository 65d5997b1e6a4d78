-- include: memory/erasure/erase
local entry, heir = find(entry_id), find(successor.id)
if not is_listed(entry) or not heir or heir.entry ~= group_of(entry) or unfold(heir).body ~= unfold(entry).body then
  return
end
allow_when_full()
actor = call('HGET', base .. Key.search .. receipt, 'actor') or ''
count_erased(entry, 'forgotten')
erase_images(entry.id, receipt)
drop_folded(entry)
pass_on(entry, heir, successor.terms)
note_erasure()
update_receipt(receipt, 1, 0)
