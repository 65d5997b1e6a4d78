-- A library for restore.lua and import.lua: storing records that bring their own id, time and credit.
-- include: partitions

-- The ten arguments from ARGV[i] on: a draft (6), its time, credit, warrants and cited digests.
local function arrival(i)
  local record = draft(i)
  record.at, record.credit, record.warrants, record.cited = tonumber(ARGV[i + 6]), ARGV[i + 7], ARGV[i + 8], ARGV[i + 9]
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
  if scope.name then
    extend_backstop(scope, at)
  end
  add(scope, record, at)
  if at > tonumber(meta.clock) then
    meta.clock = at
    call('HSET', root, 'clock', int(at))
  end
  if record.credit ~= '' then
    put(scope, Key.credit, record.id, record.credit)
    set_level(record, record.credit)
  end
  for field, value in pairs({ [record.id] = record.warrants, [record.id .. '#'] = record.cited }) do
    if value ~= '' then
      put(scope, Key.warrants, field, value)
    end
  end
  if scope.kind == 'l' then
    call('RPUSH', scope.prefix .. Key.list, record.id)
  end
end

-- Puts an earlier value in its key's history, which is newest first.
local function file_in_history(record)
  local history = base .. Key.history .. record.lookup
  local low, high = 0, call('LLEN', history)
  while low < high do
    local middle = floor((low + high) / 2)
    if find(call('LINDEX', history, middle)).at > record.at then
      low = middle + 1
    else
      high = middle
    end
  end
  local older = call('LINDEX', history, low)
  if older then
    return call('LINSERT', history, 'BEFORE', older, record.id)
  end
  return call('RPUSH', history, record.id)
end

-- Stores an earlier value of a key, and gives the length of its history.
local function admit_earlier(record)
  record.terms, record.flags = '', ''
  admit(open_scope('e'), record, record.at)
  return file_in_history(record)
end
