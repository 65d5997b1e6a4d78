-- include: upkeep/lua/faults
mend_if(mend)
local work, prefix, name = base .. Key.work, shard()
for task, queued in pairs({
  expire_runs = call('HLEN', base .. Key.runs), ['drop_epochs staged'] = bit_of(meta.staged),
  merge = call('ZCARD', base .. Key.pending), purge = call('LLEN', base .. Key.to_purge), free_replies = call('LLEN', root .. Key.reply_order),
}) do
  if fails(queued == 0 or call('ZSCORE', work, task), 'unscheduled work') then
    schedule(task)
  end
end
local first = call('ZRANGE', work, 0, 0, 'WITHSCORES')
if fails(not first[1] or call('ZSCORE', prefix .. Key.due, name), 'unscheduled work') then
  schedule(first[1], tonumber(first[2]))
end

fails(call('HLEN', base .. Key.run_names) <= call('HLEN', base .. Key.runs), 'count')

local feed, limit = base .. Key.changes, tonumber(meta.change_limit or Default.change_limit)
if fails(call('XLEN', feed) <= limit + 100, 'feed') then -- a long one is trimmed by hundreds
  call('XTRIM', feed, 'MAXLEN', limit)
end

-- A closed scope's ids go a page at a time, so the two agree only while no work is due.
local ids = call('HLEN', base .. Key.ids) - (meta.replaced or 0)
local settled = not first[1] or tonumber(first[2]) > math.max(now, tonumber(meta.clock or 0))
if fails(not settled or ids == tonumber(meta.records or 0), 'count') then
  call('HSET', root, 'records', int(ids))
end
return faults
