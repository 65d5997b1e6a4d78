-- A key has one current value. Earlier ones lie in a scope of their own, and in its history, newest first.
-- include: memory/erasure/erase
local function history_key(record)
  return base .. Key.history .. record.lookup
end

local function history_limit()
  return tonumber(meta.history_limit or Default.history_limit)
end

-- When a value last became the current one.
local function held_since(value)
  return value.away and tonumber(value.away:match('(%d+),$')) or value.returned or value.asserted or value.edited or value.at - skew
end

-- Whether a job was submitted before the key was given its present value.
local function is_overtaken(current)
  return queued and current and queued < math.max(asserted(current), current.returner and current.returned or 0)
end

local function file_in_history(record)
  local history = history_key(record)
  local low, high, middle = 0, call('LLEN', history), 0 -- it is nearly always the newest
  while low < high do
    local other = find(call('LINDEX', history, middle))
    if other and held_since(other) > held_since(record) then
      low = middle + 1
    else
      high = middle
    end
    middle = floor((low + high) / 2)
  end
  local older = call('LINDEX', history, low)
  if older then
    call('LINSERT', history, 'BEFORE', older, record.id)
  else
    call('RPUSH', history, record.id)
  end
end

local function trim_history(record)
  for _ = 1, call('LLEN', history_key(record)) - history_limit() do
    local oldest = find(call('LINDEX', history_key(record), -1))
    if oldest then
      erase(oldest, 'retention')
    else -- its record was lost
      call('RPOP', history_key(record))
    end
  end
end

-- The live fact that a draft's lookup finds. One without a key has an `exact` lookup too, which format 1 used.
local function find_fact(lookup, exact)
  local facts = open_scope(Kind.fact)
  local fact = look_up(facts, lookup) or exact and meta.migrating and look_up(facts, exact)
  return visible(fact or nil)
end

-- When an earlier value stopped being the current one. Format 1 did not note it.
local function ended(earlier)
  if earlier.ended then
    return earlier.ended
  end
  local position = call('LPOS', history_key(earlier), earlier.id) or 0
  local later = position > 0 and find(call('LINDEX', history_key(earlier), position - 1))
    or look_up(open_scope(Kind.fact), earlier.lookup)
  return created(later or earlier)
end

-- Whether a record was there, with this text, at a time. A value that returned knows when it was `away`.
local function was_held(record, time)
  for first, stop in (record.away or ''):gmatch('(%d+)%-(%d+)') do
    if time >= tonumber(first) and time < tonumber(stop) then
      return false
    end
  end
  return (record.edited or created(record)) <= time and (record.scope.kind ~= Kind.earlier or ended(record) > time)
end

-- Makes `old` an earlier value as of a time, under its own id or another. Gives the record that it becomes.
local function supersede(old, time, ender, id)
  local earlier = copy_of(old)
  note_replacement(old)
  move(old, open_scope(Kind.earlier), earlier, { ended = time, ender = ender, id = id })
  file_in_history(earlier)
  return earlier
end

-- The value that a draft was made from, if it still has that text and those labels.
local function unchanged(draft)
  local value = visible(find(draft.id))
  return value and unfold(value).labels == draft.labels and value.body == draft.body and value
end

-- Makes an earlier value its key's current one, by `returner`'s doing. A rollback names none, and leaves the
-- last revert on record, so that it can be rolled back in its turn.
local function bring_back(earlier, terms, returner)
  local facts, time = open_scope(Kind.fact), stamp() - skew
  local current, value = find_fact(earlier.lookup), { lookup = earlier.lookup, labels = unfold(earlier).labels, body = earlier.body, terms = terms }
  local away = format('%s%d-%d,', earlier.away or '', ended(earlier), time)
  away = #away > 400 and away:gsub('%-%d+,%d+', '', 1) or away -- the two oldest absences become one
  call('LREM', history_key(earlier), 1, earlier.id)
  end_run(facts)
  local returned = not returner and earlier.returner and earlier.returned or queued or time
  move(earlier, facts, value, { ended = false, ender = false, returned = returned, returner = returner, away = away })
  end_run(facts)
  if has(value, Flag.restated) then
    note_statements(facts)
  end
  return value, current and supersede(current, time, returner)
end
