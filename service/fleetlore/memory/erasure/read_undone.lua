-- include: memory/erasure/receipts
local kept = call('HMGET', receipt_key(receipt), 'restored', 'retracted', 'not_restorable', 'ids', 'lost')
return kept[4] and { kept[1] or 0, kept[2] or 0, kept[3] or 0, kept[4]:sub(2, -2), (kept[5] or ''):sub(2, -2) }
