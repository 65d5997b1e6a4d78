-- Deferred work. A task is a name and ids; it is recorded by the script that causes it.
-- include: space
local function schedule(task, at)
  local prefix, name = shard()
  call('ZADD', base .. Key.work, 'LT', int(at or now), task)
  call('ZADD', prefix .. Key.due, 'LT', int((at or now) - skew), name)
end

-- A stalled worker may run a task that has ended since, or that a drop_space took away.
local function is_due(task)
  return tonumber(call('ZSCORE', base .. Key.work, task) or math.huge) <= now
end

local function finish(task)
  call('ZREM', base .. Key.work, task)
end

local function postpone(task, at)
  finish(task)
  schedule(task, at)
end

-- Asks a worker to clear the record at `place`. The caller must add this work to the receipt's count.
local function queue_purge(place, reason, receipt)
  call('RPUSH', base .. Key.to_purge, format('%s %s %s', place, reason, receipt or ''))
  schedule('purge')
end
