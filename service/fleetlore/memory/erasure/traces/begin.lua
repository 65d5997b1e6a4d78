-- include: memory/erasure/traces/work
local key = work_key(receipt)
allow_when_full()
stamp()
call('HSET', key, 'cursor', 'search ', 'actor', actor)
reach_the_present(receipt)
call('HSET', key, 'search', search)
begin_search(receipt, search)
raise_fences(fences)
local generation = person and forget_person(receipt, person) or 0
update_receipt(receipt, 0, 1)
schedule('forget_traces ' .. receipt)
return done(format('%s %d', receipt, generation))
