-- The space takes no other writes meanwhile, but workers go on merging and erasing what has expired.
-- include: transfer/lua/restoring transfer/lua/arrivals fences runs
if meta.backup ~= restore_id then
  return refuse('ended')
elseif not meta.restoring then
  return 0
end
stamp()

-- A step for each other type of line than a record or a partition. It takes the line's words, as strings.
local restore = { person = save_person, forgotten_person = add_forgotten }

local function logbook_of(user)
  return select(3, read_person(user))
end

function restore.reply(user, key, reply)
  call('HSET', logbook_of(user).prefix .. Key.replies, key, reply)
end

function restore.closed_session(session, receipt, free_at)
  end_session(session, receipt, tonumber(free_at))
end

local function restore_partition(partition)
  if find_partition(partition.name) then -- a scan may give a name twice
    return
  end
  local rules = partition.rules
  rules.implicit, rules.reopened = partition.implicit and 1 or nil, partition.reopened and 1 or nil
  local scope = open_partition(partition.name, rules, partition.opened)
  set(scope, 'used', partition.used)
  if partition.closed or (scope.session and call('HEXISTS', base .. Key.closed_sessions, scope.session) == 1) then
    close_partition(scope, partition.receipt)
    set(scope, 'settled', 1) -- it is empty, so no receipt waits for it
    set(scope, 'closed', partition.closed or now)
  elseif scope.implicit then
    schedule('expire ' .. scope.id, now + scope.ttl)
  end
end

local function scope_of(arrival)
  if arrival.scope then
    return open_scope(arrival.scope)
  elseif arrival.user ~= '' then
    return logbook_of(arrival.user)
  end
  local scope = find_partition(arrival.partition)
  return scope and not is_closed(scope) and scope
end

local function contribute(record, journal, line)
  local entry = find(line.entry)
  if takes_contributions(entry) then
    -- One term gives its length. The entry's own line had the cited digests, which `attach` would add again.
    local cited = record.credit.cited
    record.terms, record.credit.cited = record.terms:sub(1, 8), ''
    admit(journal, record, record.at)
    attach(record, entry, line.lent)
    cite_on(record, cited)
  elseif record.at <= cutoff(journal) then
    count_tombstones(journal, 'expired', 1)
    return false
  elseif visible(entry) then
    admit(journal, record, free_time(journal, record.at))
    await_merging(record)
  else
    return false
  end
  return true
end

-- Says whether it stored it.
local function restore_record(line)
  local scope, record = scope_of(line.arrival), record_of(line.arrival)
  if not scope or call('HEXISTS', base .. Key.ids, record.id) == 1 then
    return false
  end
  if not line.entry and (record.written or record.at) <= cutoff(scope) or record.expires and record.expires <= now then
    count_tombstones(scope, 'expired', bit_of(scope.kind ~= Kind.replaced))
    return false
  end
  record.flags = (line.follows and scope.author == record.author and Flag.follows or '') .. (line.pinned and Flag.pinned or '')
  if line.entry then
    return contribute(record, scope, line)
  end

  local rival = record.lookup ~= '' and rival_in(scope, record)
  if scope.kind == Kind.earlier or (rival and scope.kind == Kind.fact and record.keyed) then
    admit_earlier(record)
    return true
  elseif rival and (scope.kind == Kind.learning or scope.kind == Kind.partition) then
    return false
  elseif rival then
    record.lookup = ''
  end
  admit(scope, record, scope.id == Const.UNDO and record.at or free_time(scope, record.at))
  if line.pending then
    await_merging(record)
  end
  if scope.max and live_count(scope) > scope.max then
    evict_oldest(scope)
  end
  return true
end

function restore.learnings(scope_id, version, ...)
  local scope, order = open_scope(scope_id), { ... }
  for i = #order, 1, -1 do
    if call('LREM', scope.prefix .. Key.list, -1, order[i]) == 1 then
      call('LPUSH', scope.prefix .. Key.list, order[i])
    end
  end
  call('ZADD', base .. Key.scopes, 0, scope.id)
  set(scope, 'version', (scope.version or 0) + version)
end

function restore.tombstone(...)
  if call('LLEN', base .. Key.tombstones) < tombstone_limit() then
    call('RPUSH', base .. Key.tombstones, tombstone(...))
  end
end

function restore.erased(partition, ...)
  local counts = { ... }
  for i = 1, #counts, 2 do
    call('HINCRBY', base .. Key.tally .. partition, counts[i], counts[i + 1])
  end
end

function restore.run(line)
  local run = is_live(line) and parse_run(line)
  if run then
    add_run(run)
    calibrate(run, 1)
  end
  if run and #run.reports > 0 then
    post_run(run)
  end
end

function restore.withheld(agent, ...)
  call('HSET', base .. Key.withheld, agent, table.concat({ ... }, ' '))
end

function restore.imported(...)
  if ... then
    call('SADD', base .. Key.imported, ...)
  end
end

function restore.fences(at, ...)
  raise_fences({ ... }, tonumber(at))
end

local count, reached = 0, tonumber(meta.restoring)
for _, line in ipairs(lines) do
  if line.type == 'end' then
    call('HDEL', root, 'restoring')
    if is_older then
      call('HSET', root, 'steps', 1, 'migrating', '', 'migrated', 0)
      schedule('migrate')
    end
    return count
  elseif line.position > reached then
    if line.record then
      count = count + bit_of(restore_record(line.record))
    elseif line.partition then
      restore_partition(line.partition)
    else
      restore[line.type](unpack(line.words))
    end
    reached = line.position
  end
end
call('HSET', root, 'restoring', int(reached))
return count
