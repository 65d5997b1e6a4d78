-- include: memory/erasure/traces/work
actor = call('HGET', work_key(receipt), 'actor')
allow_when_full()
for _, person in ipairs(actor and people or {}) do
  if call('HEXISTS', base .. Key.people, person.user) == 1 then
    forget_person(receipt, person)
  end
end
