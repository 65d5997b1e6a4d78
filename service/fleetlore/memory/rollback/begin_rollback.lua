-- include: memory/erasure/receipts work fences
allow_when_full()
stamp()
call('HSET', receipt_key(receipt), 'search', search, 'cursor', '', 'actor', actor, 'ids', ',')
update_receipt(receipt, 0, 1)
raise_fences({ fence }, math.min(latest, now - skew))
schedule('rollback ' .. receipt)
return done(receipt)
