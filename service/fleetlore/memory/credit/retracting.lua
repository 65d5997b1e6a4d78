-- Taking verdicts back, as if they had never been given.
-- include: memory/credit/logged memory/erasure/erase

-- Whether a verdict was given after a job was submitted. One that was a job counts from its own submission.
local function came_after(verdict, submitted)
  return submitted and tonumber(call('GET', root .. Key.once .. verdict.id) or verdict.at) > submitted
end

local function record_judged(entry, verdict)
  return verdict.judged ~= '' and find(verdict.judged) or entry
end

local function give_text(entry, verdict, json)
  local holder = record_judged(entry, verdict)
  json = take_warrant(holder, verdict.at) or json
  if json then
    keep_warrants(holder, warrant_line(verdict, json))
  end
end

-- When a verdict goes, others that cite its warrant take over. The next good one on the same record keeps the
-- warrant's text, and the next good one on the same entry counts as warranted.
local function pass_warrant_on(record, entry, digest, json, counted)
  local verdicts, judged, heir, repeated = verdicts_in((ledger_of(entry))), record.id ~= entry.id and record.id or '', nil, nil
  for _, verdict in ipairs(verdicts) do
    if verdict.digest == digest then
      counted = counted and not verdict.counted
      heir = heir or verdict.good and verdict.amount > 0 and verdict
      repeated = repeated or verdict.good and verdict.judged == judged and verdict
    end
  end
  if counted then
    uncite(record, digest)
    uncite(entry, digest)
  end
  if counted and heir then
    local holder = record_judged(entry, heir)
    heir.counted = true
    save_ledger(entry, lines_of(verdicts))
    count_verdicts(holder, entry, heir.grader, heir.terms ~= '', 0, 0, heir.amount)
    cite_on(entry, digest)
    cite_on(holder, holder.id ~= entry.id and digest)
    give_text(entry, heir, json)
  end
  if repeated then
    give_text(entry, repeated, json)
  end
end

local function count_out(verdict, record, entry)
  local less = -verdict.amount
  count_verdicts(record, entry, verdict.grader, verdict.terms ~= '',
    verdict.good and less or 0, verdict.good and 0 or less, verdict.counted and less or 0)
  if verdict.digest ~= '' then
    pass_warrant_on(record, entry, verdict.digest, take_warrant(record, verdict.at), verdict.counted)
  end
  ledgers[entry.id], ledger_work = nil, ledger_work + 20
  note_erasure()
  note('retracted', record, verdict.grader)
end

local function unlist_verdict(verdict, entry)
  local lines, count = ledger_of(entry)
  save_ledger(entry, sub(lines, 1, verdict.first - 1) .. sub(lines, verdict.rest), count - 1)
  unnote_verdicts(entry, { verdict })
end

local function take_back(verdict, record, entry)
  unlist_verdict(verdict, entry)
  count_out(verdict, record, entry)
end
