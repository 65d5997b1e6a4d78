-- include: memory/credit/retracting

-- What the grader's counts on a record hold beyond the verdicts that are kept singly.
local function remainder(record, verdicts, asked)
  local good, bad, warranted = row_of(own_credit(record), (asked and '?@' or '@') .. grader)
  for _, verdict in ipairs(verdicts) do
    if verdict.grader == grader and (verdict.terms ~= '') == asked then
      good, bad = good - (verdict.good and verdict.amount or 0), bad - (verdict.good and 0 or verdict.amount)
      warranted = warranted - (verdict.counted and verdict.amount or 0)
    end
  end
  return math.max(good, 0), math.max(bad, 0), math.max(warranted, 0)
end

local function drop_folded_warrants(record, entry, verdicts)
  local kept = {}
  for _, verdict in ipairs(verdicts) do
    kept[verdict.at] = true
  end
  for at, who, counted, digest in ('\n' .. warrants_on(record)):gmatch('\n(%d+) @(%S*) (w?)(%S+)') do
    if who == grader and not kept[tonumber(at)] then
      pass_warrant_on(record, entry, digest, take_warrant(record, tonumber(at)), counted == 'w')
    end
  end
end

-- Format 1 did not note whose a warrant was, so it goes with the last verdict that it could belong to.
local function drop_unowned_warrants(record, entry)
  if own_credit(record) == '' then
    save_warrants(record, record.id, '')
  end
  if select(3, row_of(entry_credit(entry), '*')) == 0 then
    save_warrants(record, record.id .. '#', '')
    save_warrants(entry, entry.id .. '#', '')
  end
end

local function weigh(record, entry)
  local verdicts, folded, weight = split_verdicts(entry, record), verdicts_in(folded_lines(record)), 0
  local oldest = folded[1] or read_verdict(ledger_of(entry), 1)
  if oldest and oldest.at <= since or created(record) > latest then
    return 0
  end
  for _, verdict in ipairs(folded) do
    verdicts[#verdicts + 1] = verdict
  end
  for _, asked in ipairs({ false, true }) do
    local good, bad, warranted = remainder(record, verdicts, asked)
    weight = weight + good + bad
    if take and good + bad > 0 then
      count_verdicts(record, entry, grader, asked, -good, -bad, -warranted)
    end
  end
  if take and weight > 0 then
    drop_folded_warrants(record, entry, verdicts)
    drop_unowned_warrants(record, entry)
    note_erasure()
    note('retracted', record, grader)
  end
  return weight
end

local weights = {}
if take then
  allow_when_full()
end
for i, id in ipairs(ids) do
  local record = find(id)
  local entry = visible(record)
  weights[i], ledger_work = entry and weigh(record, entry) or 0, ledger_work + 10
  if budget_spent() then
    break
  end
end
return weights
