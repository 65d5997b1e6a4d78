-- include: memory/erasure/receipts work fences
allow_when_full()
-- The window ends at the fence's time, so each job is either rolled back or refused by the fence.
local ends = math.min(latest, stamp() - skew)
call('HSET', receipt_key(receipt), 'search', search, 'ends', int(ends), 'cursor', '', 'actor', actor, 'ids', ',')
update_receipt(receipt, 0, 1)
raise_fences({ fence }, math.min(latest, now - skew))
raise_fences({ undoing }, meta.clock - skew)
schedule('rollback ' .. receipt)
return done(receipt)
