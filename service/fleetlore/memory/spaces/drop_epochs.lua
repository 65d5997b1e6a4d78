-- Each step takes apart some of what leads to a dropped epoch's keys, so it needs no cursor.
-- include: memory/erasure/erase
local task = 'drop_epochs ' .. receipt
allow_when_full()
if not is_due(task) then
  return
end
-- In place of a receipt, 'staged' stands for the epoch that an abandoned restore was building.
local is_staged = receipt == 'staged'
local old = root .. (is_staged and int((meta.epoch or 0) + 1) or meta.dropping or '-') .. ':'
if is_staged then
  call('HDEL', root, 'replacing')
  call('DEL', root .. Key.staged)
end

local function unlink_all(prefix, parts)
  for part in parts:gmatch('%S+') do
    call('UNLINK', prefix .. part)
  end
end

-- Shows `visit` the names of some of a hash's fields, and removes them. Says whether it had any.
local function take_some(key, most, visit)
  local names = call('HRANDFIELD', key, most) or {}
  for _, name in ipairs(names) do
    visit(name, key)
    call('HDEL', key, name)
  end
  return #names > 0
end

local function include_scope(id)
  call('ZADD', old .. Key.scopes, 0, id)
end

local function drop_tasks()
  local flat = call('ZPOPMIN', old .. Key.work, 500)
  for i = 1, #flat, 2 do
    local kind, first, second = flat[i]:match('^(%S+) ?(%S*) ?(%S*)')
    if kind == 'forget' then
      call('UNLINK', old .. Key.search .. first, old .. Key.to_empty .. first)
    elseif kind == 'forget_traces' then
      call('UNLINK', old .. Key.traces .. first)
    elseif kind == 'close' then
      call('UNLINK', old .. Key.to_close .. first)
    elseif kind == 'erase' or kind == 'expire' or kind == 'drop_block' then
      include_scope(first)
    end
    if kind == 'drop_block' then
      call('HSET', old .. first .. ':' .. Key.blocks, second, 0)
    end
  end
  return #flat > 0
end

local function drop_names()
  return take_some(old .. Key.partitions, 500, function(name, key)
    call('UNLINK', old .. Key.tally .. name)
    include_scope(call('HGET', key, name))
  end) or take_some(old .. Key.people, 500, function(user, key)
    include_scope(logbook_id(user, call('HGET', key, user):match('%d+')))
  end)
end

local function drop_keys_of(number, key)
  local record = tonumber(number) and parse(call('HGET', key, number))
  if record and has(record, Flag.merged) then
    call('UNLINK', old .. Key.merged .. group_of(record), old .. Key.facets .. group_of(record))
  end
  if record then
    call('UNLINK', old .. Key.history .. record.lookup, old .. Key.statements .. record.id, old .. Key.folded .. record.id)
  end
end

-- Says whether it is gone.
local function drop_scope(id)
  local prefix, wide = old .. id .. ':', is_wide(id)
  local state = fields(prefix .. Key.state)
  if (id == Kind.journal or id == Kind.earlier or id == Const.UNDO or state.restated) and take_some(prefix .. Key.records, 200, drop_keys_of) then
    return false
  end
  local had_blocks = take_some(prefix .. Key.blocks, wide and 1 or 200, function(block)
    drop_postings(prefix .. block .. ':', wide)
  end)
  if wide and had_blocks or call('EXISTS', prefix .. Key.blocks) == 1 then
    return false
  end
  call('UNLINK', old .. Key.session .. (state.session or ''))
  unlink_all(prefix, Const.SCOPE_KEYS)
  return true
end

local function drop_scopes()
  local ids = call('ZRANGE', old .. Key.scopes, 0, 19)
  for _, id in ipairs(ids) do
    if not drop_scope(id) then
      break
    end
    call('ZREM', old .. Key.scopes, id)
  end
  return #ids > 0
end

note_erasure()
if drop_tasks() or drop_names() or drop_scopes() then
  return 1
elseif not is_staged and tonumber(meta.steps or 0) == 0 then -- the migration's first step has more keys to drop
  return
end
drop_scope(Kind.journal) -- it has a state even without records, where retention was set
unlink_all(old, Const.BASE_KEYS)
if is_staged then
  call('HDEL', root, 'staged')
  return finish(task)
elseif meta.dropping and meta.dropping + 1 < tonumber(meta.epoch) then
  call('HINCRBY', root, 'dropping', 1)
  return 1
end
call('HDEL', root, 'dropping')
update_receipt(receipt, 0, -1)
finish(task)
