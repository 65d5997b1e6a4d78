-- Storing records that bring their own id, time and credit.
-- include: memory/partitions/lifecycle memory/facts/superseding

-- The record of an `Arrival` of `transfer/scripts.py`.
local function record_of(arrival)
  local record = arrival.draft
  record.credit, record.keyed, record.variant = arrival.credit, arrival.keyed, arrival.variant
  record.statements, record.restated, record.folded = arrival.statements, arrival.restated, arrival.folded
  for name, value in pairs(arrival.past) do
    record[name] = value ~= '' and value or nil
  end
  record.written = arrival.written and arrival.written + skew
  record.at, record.occurred = arrival.at and arrival.at + skew, tonumber(record.occurred)
  record.skew, record.expires = skew ~= 0 and skew or nil, arrival.expires and arrival.expires + skew
  return record
end

-- Times are unique within a scope. A record whose time is taken goes after the last one of the next second.
local function free_time(scope, at)
  local order = scope.prefix .. Key.order
  while call('ZCOUNT', order, int(at), int(at)) > 0 do
    at = call('ZREVRANGEBYSCORE', order, '(' .. int(at + Const.SECOND), int(at), 'WITHSCORES', 'LIMIT', 0, 1)[2] + 1
  end
  return at
end

local function admit(scope, record, at)
  -- One from the future keeps its time to show, but lives from now on and leaves the space's clock alone.
  record.at = at > tonumber(meta.clock) and stamp() or at
  record.skew = record.at - at + skew ~= 0 and record.at - at + skew or nil
  if scope.name then
    extend_native_expiry(scope, record.at)
  end
  place(scope, record)
  if scope.kind == Kind.replaced then
    count_replaced(1)
    set(scope, 'version', math.max(scope.version or 0, record.round or 0))
  else
    count_records(1)
    note('written', record, record.author)
  end
  for _, said in ipairs(record.statements) do
    said.at, said.skew, said.expires = math.min(said.at + skew, meta.clock), skew, said.expires and said.expires + skew
  end
  set_statements(record, record.statements)
  fold(record, verdicts_in(record.folded))
  put_credit(record, record.credit.tallies, record.credit.warrants, record.credit.cited, record.credit.verdicts)
  if scope.id == Const.UNDO then
    call('RPUSH', history_key(record), record.id)
  elseif scope.kind == Kind.learning or scope.kind == Kind.replaced then
    call('RPUSH', scope.prefix .. Key.list, record.id)
  end
end

local function admit_earlier(record)
  local history, has_end = history_key(record), record.ended
  record.flags, record.ended = '', record.ended or created(record)
  admit(open_scope(Kind.earlier), record, record.at)
  file_in_history(record)
  if not has_end then
    local position = call('LPOS', history, record.id)
    end_at_next(record, position > 0 and find(call('LINDEX', history, position - 1)) or find_fact(record.lookup))
    end_at_next(find(call('LINDEX', history, position + 1) or ''), record)
  end
end

-- The live record that an arrival's lookup finds.
local function rival_in(scope, record)
  if scope.kind == Kind.fact then
    return fact_for(record, record.variant)
  end
  return not is_past(scope) and visible(look_up(scope, record.lookup) or nil)
end
