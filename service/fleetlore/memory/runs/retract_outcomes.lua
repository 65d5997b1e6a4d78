-- include: runs memory/erasure/receipts
local oldest, stop = run_range()
local count = 0
first = math.max(first, oldest)
for number = first, math.min(first + 256, stop) - 1 do
  local run, live = load_run(number)
  local kept = {}
  for _, report in ipairs(live and run.reports or {}) do
    local at, by = report:match('^%d+:(%d+):([^:]*)')
    kept[#kept + 1] = (by ~= grader or tonumber(at) < since or tonumber(at) > latest) and report or nil
  end
  count = count + (live and #run.reports - #kept or 0)
  if take and live and #kept < #run.reports then
    allow_when_full()
    calibrate(run, -1)
    run.reports = kept
    calibrate(run, 1)
    save_run(run)
    call('HDEL', base .. Key.withheld, run.agent) -- the next reports judge its rules afresh
  end
end
if take and receipt and count > 0 then
  call('HINCRBY', receipt_key(receipt), 'retracted', count)
end
return { count, first + 256 < stop and first + 256 }
