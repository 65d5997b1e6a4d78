-- A key has one current value. Earlier ones lie in a scope of their own, and in its history, newest first.
-- include: memory/erasure/erase
local function history_key(record)
  return base .. Key.history .. record.lookup
end

local function history_limit()
  return tonumber(meta.history_limit or Default.history_limit)
end

local function wording_time(value)
  return math.max(math.min(value.restated or occurred(value), asserted(value)), value.returned or 0)
end

-- The time that a value is as of: when it last occurred, or was reverted to. It is never in the future. The
-- wordings that it corrects count too. They share its `at`, and are among the history's newest.
local function value_time(value)
  local time = wording_time(value)
  for _, id in ipairs(value.edited and call('LRANGE', history_key(value), 0, 63) or {}) do
    local earlier = find(id)
    time = earlier and earlier.at == value.at and math.max(time, wording_time(earlier)) or time
  end
  return time
end

-- What orders a key's history. A value that came too late to be the current one goes by the time that it is as of.
local function held_since(value)
  local returned = value.away and value.away:match('%d+%-(%d+):?[^:,]*:?[^:,]*,$')
  return tonumber(returned or value.edited or math.min(occurred(value), asserted(value), created(value)))
end

-- Whether a job was submitted before the key was given its present value.
local function is_overtaken(current)
  return queued and current and queued < math.max(asserted(current), current.returned or 0)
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

-- An imported value has no end of its own, so it lasted until the next one began.
local function end_at_next(value, next_value)
  if value and next_value and not value.away then
    value.ended, value.ender = created(next_value), next_value.author
    save(value)
  end
end

-- Whether a record was there, with this text, at a time.
local function was_held(record, time)
  for first, stop in (record.away or ''):gmatch('(%d+)%-(%d+)[^,]*,') do
    if time >= tonumber(first) and time < tonumber(stop) then
      return false
    end
  end
  return (record.edited or created(record)) <= time and (record.scope.kind ~= Kind.earlier or (record.ended or 0) > time)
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

-- Makes an earlier value its key's current one, with any `changes`. Gives the record that it becomes.
local function reinstate(earlier, terms, changes)
  local facts, value = open_scope(Kind.fact), { lookup = earlier.lookup, labels = unfold(earlier).labels, body = earlier.body, terms = terms }
  changes.ended, changes.ender = false, false
  call('LREM', history_key(earlier), 1, earlier.id)
  end_run(facts)
  move(earlier, facts, value, changes)
  end_run(facts)
  return value
end
