-- include: memory/erasure/erase
local record = if_unchanged(read)
if not record then
  return 0
end
allow_when_full()
revise(record, revision)
if has_lapsed_statement then
  note_erasure()
  note_withdrawal(record, 'expired')
end
return 1
