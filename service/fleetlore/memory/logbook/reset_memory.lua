-- include: memory/erasure/erase
local consent, generation, logbook = read_person(user)
if unchanged_since and call('ZCOUNT', logbook.prefix .. Key.order, '(' .. int(unchanged_since + skew), '+inf') > 0 then
  return refuse('changed')
end
allow_when_full()
stamp()
save_person(user, consent, generation + 1)
return done(int(generation + 1) .. ' ' .. update_receipt(receipt, close_scope(logbook, 'reset', receipt), 1))
