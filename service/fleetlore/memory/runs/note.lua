-- include: runs
if meta.restoring or is_being_replaced() then
  return
end

local function united(list, more, most, pattern, separator)
  local items, seen = {}, {}
  for item in (list .. separator .. more):gmatch(pattern) do
    items[#items + 1], seen[item] = not seen[item] and #items < most and item or nil, true
  end
  return table.concat(items, separator)
end

local at, read = stamp() - skew, parse_run(line)
local run = find_run(read.name) or parse_run(line)
local shown = united(run.shown, read.shown, Const.MAX_SHOWN, '[^,]+', ',')
local left_out = united(run.left_out, read.left_out, Const.MAX_SHOWN, '[^,]+', ',')
if not run.number then
  run.at, run.shown, run.left_out = int(at), shown, left_out
  add_run(run)
  return 1
elseif #run.reports > 0 then -- reads after a run's report had no part in its outcome
  return
end
if shown ~= run.shown then
  run.predicted, run.expected = int(run.predicted + read.predicted), run.expected ~= '' and run.expected or read.expected
end
-- A run names one person, so terms asked for a second are left out: erasing that person would miss them.
if run.terms == '' or run.user == read.user then
  run.terms, run.user = united(run.terms, read.terms, Const.MAX_RUN_TERMS, '....', ''), read.user
end
run.shown, run.left_out, run.marks = shown, left_out, united(run.marks, read.marks, 2, '.', '')
save_run(run)
