-- include: memory/erasure/forgetting
allow_when_full()
begin_search(receipt, search)
raise_fences({ fence })
return done(receipt)
