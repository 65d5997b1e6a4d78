-- Takes or renews a worker's lease on a space and gives its most overdue task, or lets the space go.
-- A lease only saves double work: every task is safe to run twice.
-- In: worker, lease in ms or 0 to let go, a task that is now finished or ''.
-- Out: the task; '' if none is due; 0 if another worker holds the space.
-- include: work
local lease, holder = root .. Key.lease, call('GET', root .. Key.lease)
allow_when_full()
finish(ARGV[3])
if holder and holder ~= ARGV[1] then
  return 0
end

local first = call('ZRANGE', base .. Key.work, 0, 0, 'WITHSCORES')
if first[1] and tonumber(first[2]) <= now and ARGV[2] ~= '0' then
  call('SET', lease, ARGV[1], 'PX', ARGV[2])
  -- Tasks take turns: a long one goes behind the others that are due.
  call('ZADD', base .. Key.work, int(now), first[1])
  return first[1]
end

local prefix, name = shard()
call('DEL', lease)
if first[1] then
  call('ZADD', prefix .. Key.due, first[2], name)
else
  call('ZREM', prefix .. Key.due, name)
end
return ''
