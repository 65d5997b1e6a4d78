-- The space takes no other writes meanwhile, but workers go on merging and erasing what has expired.
-- include: transfer/lua/restoring transfer/lua/arrivals fences runs
if meta.backup ~= restore_id then
  return refuse('ended')
elseif not meta.restoring then
  return 0
end
stamp()

-- One for each sort of line. That of a record says whether it stored it.
local restore = {}

function restore.person(person)
  save_person(person.user, person.consent, person.generation)
end

function restore.forgotten(person)
  add_forgotten(person.digest, person.generation)
end

local function logbook_of(user)
  return select(3, read_person(user))
end

function restore.reply(kept)
  local reply = kept.reply
  call('HSET', logbook_of(kept.user).prefix .. Key.replies, reply.key, format('%s %s %s', reply.arguments, reply.id, reply.status))
end

function restore.closed_session(closed)
  end_session(closed.session, closed.receipt, closed.free_at)
end

function restore.partition(partition)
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

function restore.record(line)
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

function restore.learnings(list)
  local scope = open_scope(list.scope)
  for i = #list.order, 1, -1 do
    if call('LREM', scope.prefix .. Key.list, -1, list.order[i]) == 1 then
      call('LPUSH', scope.prefix .. Key.list, list.order[i])
    end
  end
  call('ZADD', base .. Key.scopes, 0, scope.id)
  set(scope, 'version', (scope.version or 0) + list.version)
end

function restore.tombstone(left)
  if call('LLEN', base .. Key.tombstones) < tombstone_limit() then
    call('RPUSH', base .. Key.tombstones, tombstone(left.id, left.reason, left.at, left.partition, left.agent, left.own_since))
  end
end

function restore.erased(counts)
  for _, count in ipairs(counts.reasons) do
    call('HINCRBY', base .. Key.tally .. counts.partition, count.reason, int(count.records))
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

function restore.withheld(rules)
  call('HSET', base .. Key.withheld, rules.agent, format('%d %s', rules.at, table.concat(rules.ids, ' ')))
end

function restore.imported(ids)
  call('SADD', base .. Key.imported, unpack(ids))
end

function restore.fences(fences)
  raise_fences(fences.digests, fences.at)
end

local count, reached = 0, tonumber(meta.restoring)
for _, line in ipairs(lines) do
  if line.is_last then
    call('HDEL', root, 'restoring')
    if is_older then
      call('HSET', root, 'steps', 1, 'migrating', '', 'migrated', 0)
      schedule('migrate')
    end
    return count
  elseif line.position > reached then
    for sort, step in pairs(restore) do
      count = count + bit_of(line[sort] and step(line[sort]))
    end
    reached = line.position
  end
end
call('HSET', root, 'restoring', int(reached))
return count
