-- include: memory/credit/logged memory/erasure/traces/work
local below = not receipt and '~' or call('HGET', work_key(receipt), 'verdicts') or ''
local page, found, cleared = call('ZRANGEBYLEX', base .. Key.verdicts, '(' .. after, '(' .. below, 'LIMIT', 0, 64), {}, {}

local function is_theirs(verdict)
  return verdict and (' ' .. people .. ' '):find(' ' .. verdict.user .. ' ', 1, true) and verdict.terms ~= '' and verdict.terms ~= NO_QUERY
end

local function erase_queries(entry)
  local verdicts, theirs = verdicts_in((ledger_of(entry))), {}
  for _, verdict in ipairs(verdicts) do
    theirs[#theirs + 1] = is_theirs(verdict) and verdict or nil
  end
  allow_when_full()
  index_verdicts(entry, theirs, -1)
  for _, verdict in ipairs(theirs) do
    verdict.user, verdict.terms, verdict.sketch = '', NO_QUERY, ''
  end
  save_ledger(entry, lines_of(verdicts))
  note('withdrawn', entry, call('HGET', work_key(receipt), 'actor'), 'query')
end

for i, member in ipairs(page) do
  local verdict, record, entry = logged(member)
  if is_theirs(verdict) and not receipt then
    found[#found + 1] = { record.id, verdict_line(verdict) }
  elseif is_theirs(verdict) and not cleared[entry.id] then
    erase_queries(entry)
    cleared[entry.id] = true
  end
  if i == 64 or budget_spent() then
    return { member, found }
  end
end
return { false, found }
