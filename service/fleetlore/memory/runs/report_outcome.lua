-- include: runs records
local function standing_of(report)
  return 2 * bit_of(report.marks:find('t')) + bit_of(report.marks:find('w'))
end

local run = find_run(name)
if not run then
  return refuse('missing')
end
-- Only ids that lead to a record, or that the run was shown from another space, are kept: any other may be anyone's text.
local known, shown = {}, ',' .. run.shown .. ','
for _, id in ipairs(used) do
  local record, start = visible(find(id) or find_heir(id)), shown:find(',' .. id .. '@', 1, true)
  known[#known + 1] = record and not is_past(record.scope) and in_reach(record.scope, reach) and id or start and shown:match('[^,]+', start)
end
local is_trusted = trusts(actor)
local marks = (has_warrant and 'w' or '') .. (is_trusted and 't' or '')
local at, rest = stamp() - skew, marks .. ':' .. table.concat(known, ',')
local new, kept = read_report(format('%d:%d:%s:%s', outcome, queued or at, actor, rest)), {}
local last = run.reports[1] and read_report(run.reports[1])
local function is_alike(report)
  return report.outcome == new.outcome and report.rest == rest
end
local flag = (not is_trusted or lacks_warrant(outcome > 500, has_warrant)) and ',uncounted' or ''
-- Another grader's agreeing report is stored, since it must stand if the first is taken back.
local agrees, is_repeat = last and is_alike(last), false
for _, packed in ipairs(run.reports) do
  local report = read_report(packed)
  is_repeat = is_repeat or report.grader == actor and (report.at > new.at or agrees and is_alike(report))
  kept[#kept + 1] = report.grader ~= actor and report or nil
end
if is_repeat then
  return done(format('unchanged%s %d ', flag, last.outcome))
end

-- Beside the latest report, a run keeps the one that is likeliest to count, so that no stranger pushes it out.
kept[#kept + 1] = new
table.sort(kept, function(one, other) return one.at > other.at or one.at == other.at and one == new and other ~= new end)
if kept[3] and standing_of(kept[3]) > standing_of(kept[2]) then
  kept[2] = kept[3]
end
calibrate(run, -1)
run.reports = { kept[1].packed, kept[2] and kept[2].packed }
calibrate(run, 1)
save_run(run)
post_run(run)
local state = (agrees or kept[1] ~= new) and 'unchanged' or last and 'replaced' or 'added'
return done(format('%s%s %d %s', state, flag, kept[1].outcome, run.marks:find('t') and run.agent or ''))
