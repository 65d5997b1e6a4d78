-- include: memory/credit/retracting
local counts, touched = {}, {}
allow_when_full()
for i, member in ipairs(listed) do
  counts[i] = 0
  -- A record that inherited one verdict from several others has it several times.
  for verdict, record, entry in logged, member do
    if came_after(verdict, submitted) then
      break
    end
    take_back(verdict, record, entry)
    touched[record.id] = { entry, record }
    if entry.scope.kind ~= Kind.replaced then
      counts[i] = counts[i] + 1
      if receipt then
        note_undone(receipt, record.id, 'retracted', 1)
      end
    end
  end
  if budget_spent() then
    break
  end
end
for _, pair in pairs(touched) do
  refill_ledger(unpack(pair))
end
return counts
