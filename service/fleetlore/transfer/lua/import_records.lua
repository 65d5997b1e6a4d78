-- include: transfer/lua/arrivals memory/learnings/list
local dry, assumed = would_have_added ~= nil, would_have_added or 0

local function is_same_fact(rival, record)
  if rival.scope.kind ~= Kind.fact then
    return unfold(rival).body == record.body
  end
  return (not record.keyed or unfold(rival).body == record.body) and may_restate(rival, record)
end

-- A line may have become a statement, or repeated a rule, and so left no tombstone under its own id.
local function was_erased(record, repeated)
  if again or call('SISMEMBER', base .. Key.imported, record.line) == 0 then
    return false
  end
  return not repeated or repeated.scope.kind == Kind.fact and not has_statement(repeated, record)
end

local function judge(scope, record, rival)
  -- A repeat that brings credit of its own is kept beside the record that it repeats.
  local repeats = rival and (scope.kind == Kind.learning or (is_same_fact(rival, record) and record.credit.tallies == ''))
  if repeats then
    return was_erased(record, rival) and 'erased' or 'repeated'
  elseif call('HEXISTS', base .. Key.ids, record.id) == 1 then
    return 'known'
  elseif was_erased(record) then
    return 'erased'
  elseif record.at and record.at > math.max(now, tonumber(meta.clock or 0)) + 60 * Const.SECOND then
    return 'future'
  elseif scope and is_closed(scope) then
    return 'closed'
  elseif scope and record.at and record.at <= cutoff(scope) then
    return 'expired'
  elseif rival and scope.kind == Kind.partition and record.at and rival.at > record.at then
    return 'outdated'
  elseif scope and scope.max and not rival and live_count(scope) >= scope.max then
    return 'full'
  elseif scope and scope.kind == Kind.learning and scope.count + assumed >= learnings_cap() then
    return 'cap'
  end
  return over_quota(1 + assumed) and 'quota' or 'added'
end

-- Of two values of one key, the later is the current one.
local function store(scope, record, rival)
  local stamped = stamp()
  record.at = record.at or stamped
  if rival and not record.keyed and scope.kind == Kind.fact and not may_restate(rival, record) then
    rival = retire(rival)
  elseif rival and not record.keyed then
    record.lookup, rival = '', nil
  end
  if scope.kind == Kind.earlier or (rival and scope.kind == Kind.fact and rival.at > record.at) then
    admit_earlier(record)
    return trim_history(record)
  end
  admit(scope, record, free_time(scope, record.at))
  if scope.kind == Kind.journal then
    await_merging(record)
  elseif scope.kind == Kind.learning then
    raise_version(scope)
  elseif rival and scope.kind == Kind.fact then
    trim_history(supersede(rival, created(record), record.author))
  elseif rival then
    note_replacement(rival)
    erase(rival, 'replaced')
  elseif record.keyed and scope.kind == Kind.fact then
    local last = find(call('LINDEX', history_key(record), 0) or '')
    end_at_next(last and last.ended == created(last) and last, record)
  end
end

local verdicts = {}
for i, arrival in ipairs(arrivals) do
  local record = record_of(arrival)
  record.line = line_ids[i]
  -- A dry run opens no partitions, so it may find none.
  local scope = arrival.scope and open_scope(arrival.scope) or find_partition(arrival.partition)
  local rival = scope and record.lookup ~= '' and rival_in(scope, record)
  local verdict = (scope or dry) and judge(scope, record, rival) or 'closed'
  if verdict == 'added' and dry then
    assumed = assumed + 1
  elseif verdict == 'added' then
    store(scope, record, rival)
  elseif verdict == 'repeated' and not dry and scope.kind == Kind.fact then
    local stamped = stamp()
    record.at = math.min(record.at or stamped, stamped)
    restate(rival, record)
  end
  if not dry and (verdict == 'added' or verdict == 'repeated') then
    stamp()
    call('SADD', base .. Key.imported, record.line)
  end
  verdicts[#verdicts + 1] = verdict
end
return dry and '+' .. table.concat(verdicts, ' ') or done(table.concat(verdicts, ' '))
