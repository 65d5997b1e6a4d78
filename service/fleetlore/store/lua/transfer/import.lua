-- Stores records from another program's file, each under the limits that its operation has.
-- In: once (2), '' or for a dry run how many records it would have added so far, then for each record: its scope's
--     kind, its agent or partition, and an arrival (10), whose time may be ''.
-- Out: for each, a verdict: added, known, expired, future, closed, outdated, full, cap or quota.
-- include: once ../transfer/arrivals
local dry = ARGV[3] ~= ''
local seen = not dry and replay()
if seen then
  return seen
end
local assumed = tonumber(ARGV[3]) or 0

local function judge(scope, record, rival)
  -- A repeat that brings credit of its own is kept beside the record that it repeats.
  local repeats = rival and (scope.kind == 'l' or (unfold(rival).body == record.body and record.credit == ''))
  if repeats or call('HEXISTS', base .. Key.ids, record.id) == 1 then
    return 'known'
  elseif record.at and record.at > math.max(now, tonumber(meta.clock or 0)) + 60 * Const.SECOND then
    return 'future' -- it would drag the space's clock along
  elseif scope and is_closed(scope) then
    return 'closed'
  elseif scope and record.at and record.at <= cutoff(scope) then
    return 'expired'
  elseif rival and scope.kind == 'p' and record.at and rival.at > record.at then
    return 'outdated'
  elseif scope and scope.max and not rival and live_count(scope) >= scope.max then
    return 'full'
  elseif scope and scope.kind == 'l' and scope.count + assumed >= tonumber(meta.learnings_cap or Default.learnings_cap) then
    return 'cap'
  end
  return over_quota(1 + assumed) and 'quota' or 'added'
end

local function trim_history(record, length)
  for _ = 1, math.min(length - (meta.history_limit or Default.history_limit), 16) do
    erase(find(call('LINDEX', base .. Key.history .. record.lookup, -1)), 'retention')
  end
end

-- Of two values of one key, the later is the current one.
local function store(scope, record, rival)
  local stamped = stamp()
  record.at = record.at or stamped
  if rival and not record.body:find('"key":"', 1, true) then
    record.lookup, rival = '', nil
  end
  if scope.kind == 'e' or (rival and scope.kind == 'f' and rival.at > record.at) then
    return trim_history(record, admit_earlier(record))
  end
  admit(scope, record, free_time(scope, record.at))
  if scope.kind == 'j' then
    await_merging(record)
  elseif scope.kind == 'l' then
    set(scope, 'version', (scope.version or 0) + 1)
  elseif rival and scope.kind == 'f' then
    local earlier = { lookup = rival.lookup, tags = unfold(rival).tags, body = rival.body, terms = '' }
    leave_signpost(rival)
    move(rival, open_scope('e'), earlier)
    trim_history(earlier, file_in_history(earlier))
  elseif rival then
    leave_signpost(rival)
    erase(rival, 'replaced')
  end
end

local verdicts = {}
for i = 4, #ARGV, 12 do
  local record = arrival(i + 2)
  -- A dry run opens no partitions, so it may find none.
  local scope = ARGV[i] ~= 'p' and open_scope(ARGV[i] .. ARGV[i + 1]) or find_partition(ARGV[i + 1])
  local rival = scope and record.lookup ~= '' and visible(look_up(scope, record.lookup))
  local verdict = (scope or dry) and judge(scope, record, rival) or 'closed'
  if verdict == 'added' and dry then
    assumed = assumed + 1
  elseif verdict == 'added' then
    store(scope, record, rival)
  elseif rival and not dry and scope.kind == 'f' and unfold(rival).body == record.body then
    add_tags(rival, record)
  end
  verdicts[#verdicts + 1] = verdict
end
return dry and '+' .. table.concat(verdicts, ' ') or done(table.concat(verdicts, ' '))
