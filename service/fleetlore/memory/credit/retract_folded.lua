-- include: memory/credit/retracting
local counts = {}
if take then
  allow_when_full()
end
for i, id in ipairs(ids) do
  local record = find(id)
  local entry = visible(record)
  counts[i], ledger_work = { 0, 1 }, ledger_work + 2
  for _, verdict in ipairs(entry and verdicts_in(folded_lines(record)) or {}) do
    if verdict.grader == grader and verdict.at >= since and verdict.at <= latest and not came_after(verdict, submitted) then
      if take and counts[i][1] == 100 then
        counts[i][2] = 0
        break
      elseif take then
        call('ZREM', folded_key(record.id), verdict_line(verdict))
        count_out(verdict, record, entry)
      end
      counts[i][1] = counts[i][1] + 1
    end
  end
  if receipt and counts[i][1] > 0 and record.scope.kind ~= Kind.replaced then
    note_undone(receipt, id, 'retracted', counts[i][1])
  end
  if budget_spent() then
    break
  end
end
return counts
