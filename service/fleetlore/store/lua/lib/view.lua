-- What a reader gets for a record; `memory/records.py` turns it into a model.
-- include: groups
local function band(entry, kind, most)
  local low = BAND[kind]
  return call('ZRANGEBYSCORE', base .. Key.facets .. entry.id, int(low), '(' .. int(low + 1e15), 'LIMIT', 0, most)
end

-- {scope, number, record, credit, ttl, pending[, contributions, last time, tags, agents, wordings]}
local function view(record)
  local scope = record.scope
  local pending = scope.merging and call('ZSCORE', base .. Key.pending, record.id) and 1 or 0
  local shown = { scope.id, record.number, record.blob, entry_credit(record), scope.ttl or 0, pending }
  if has(record, 'e') then
    shown[7] = member_count(record)
    shown[8] = call('ZREVRANGE', base .. Key.facets .. record.id, 0, 0, 'WITHSCORES')[2]
    shown[9], shown[10], shown[11] = band(record, 't', 256), band(record, 'a', 256), band(record, 'w', 32)
  end
  return shown
end

local function view_list(key)
  local views = {}
  for i, id in ipairs(call('LRANGE', key, 0, -1)) do
    views[i] = view(find(id))
  end
  return views
end
