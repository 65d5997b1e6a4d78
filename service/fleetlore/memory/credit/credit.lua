-- include: credit runs
local at = stamp() - skew
local verdict = {
  id = format('%07x%07x', floor(at / 2 ^ 28), at % 2 ^ 28), at = at, grader = grader, good = good, amount = amount,
  user = user, terms = terms, sketch = '',
}
if queued then -- for `came_after` in retracting.lua, as long as a job can wait
  call('SET', root .. Key.once .. verdict.id, int(queued), 'PX', int(Const.DAY / 1000))
end

-- A warrant counts for the first good verdict that cites it.
local function cite(record, entry)
  verdict.digest, verdict.counted = warrant.digest, good and amount > 0 and not has_cited(entry, warrant.digest)
  if verdict.counted or not good or not warrants_on(record):find(warrant.digest, 1, true) then
    keep_warrants(record, warrant_line(verdict, warrant.json))
  end
  if verdict.counted then
    cite_on(entry, warrant.digest)
    cite_on(record, record.id ~= entry.id and warrant.digest)
  end
end

local counts = not meta.lists or trusts(grader)

local function judge(record, entry)
  verdict.judged, verdict.digest, verdict.counted = record.id ~= entry.id and record.id or '', '', false
  if warrant and warrant.folded ~= record.id and warrant.folded ~= entry.id then
    cite(record, entry)
  end
  counts = counts and not lacks_warrant(good, verdict.counted)
  local warranted = verdict.counted and amount or 0
  local credit = count_verdicts(record, entry, grader, terms ~= '', good and amount or 0, good and 0 or amount, warranted)
  -- A verdict on dozens of records says little of each, so its query is not indexed.
  append_verdict(entry, verdict, #ids <= 32)
  note('verdict', record, grader, good and 'good' or 'bad')
  return format('%s,%d,%d,%d', entry.id, row_of(credit, '*'))
end

-- A job's submission, or the run that was shown a record, tells which text the grader can have seen.
local function is_reworded_since(id, record)
  local shown = record.edited and run and find_run(run)
  return record.edited and (queued and queued < record.edited
    or shown and tonumber(shown.at) < record.edited and shown.shown:find(id, 1, true))
end

local results, judged = {}, {}
for i, id in ipairs(ids) do
  local record = find(id) or find_heir(id)
  local entry = visible(record)
  if not entry or not in_reach(entry.scope, reach) or entry.scope.id == Const.UNDO or is_reworded_since(id, record) then
    results[i] = ''
  elseif judged[entry.id] then
    results[i] = '-'
  else
    results[i], judged[entry.id] = judge(record, entry), true
  end
end
results[#ids + 1] = verdict.id .. (meta.semantic == 'true' and ',semantic' or '') .. (counts and '' or ',uncounted')
return done(table.concat(results, ' '))
