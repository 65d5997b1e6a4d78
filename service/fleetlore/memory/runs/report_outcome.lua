-- include: runs records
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
local lists = call('HMGET', base .. Key.lists, '=trusted_graders', '=distrusted_graders')
local own = ' ' .. actor .. ' '
local is_trusted = (#(lists[1] or '') <= 2 or lists[1]:find(own, 1, true)) and not (lists[2] or ''):find(own, 1, true)
local marks = (has_warrant and 'w' or '') .. (is_trusted and 't' or '')
local last = run.reports[1]
local old_outcome, old_at, old_grader, old_rest = (last or ''):match('^(%d+):(%d+):([^:]*):(.*)$')
local at, rest = stamp() - skew, marks .. ':' .. table.concat(known, ',')
if last and (old_outcome == int(outcome) and old_rest == rest or (queued or at) < tonumber(old_at)) then
  return done(format('unchanged %s ', old_outcome))
end
calibrate(run, -1)
run.reports = { format('%d:%d:%s:%s', outcome, queued or at, actor, rest), old_grader == actor and run.reports[2] or old_grader ~= actor and last or nil }
calibrate(run, 1)
save_run(run)
post_run(run)
return done(format('%s %d %s', last and 'replaced' or 'added', outcome, run.marks:find('t') and run.agent or ''))
