-- include: memory/erasure/forgetting
allow_when_full()
begin_search(receipt, search)
raise_fences({ fence })
if meta.restoring then -- an unfinished restore applies the search to what is still to come
  call('HSET', root, 'searches', (meta.searches or '') .. search .. '\n')
end
return done(receipt)
