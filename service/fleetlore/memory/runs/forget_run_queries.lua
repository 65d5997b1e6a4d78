-- include: runs memory/erasure/erase
local oldest, stop = run_range()
first = math.max(first, oldest)
allow_when_full()
for number = first, math.min(first + 128, stop) - 1 do
  local run = load_run(number)
  if run and run.user ~= '' and (' ' .. people .. ' '):find(' ' .. run.user .. ' ', 1, true) then
    unpost_run(run)
    run.user, run.terms = '', ''
    save_run(run)
    if #run.reports > 0 then
      post_run(run)
    end
    note_erasure()
  end
end
return first + 128 < stop and first + 128
