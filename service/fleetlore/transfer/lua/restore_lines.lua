-- What was done in the space since the restore began wins over the backup's lines.
-- include: transfer/lua/arrivals fences
if meta.backup ~= checksum then
  return refuse('dropped')
elseif not meta.restoring then
  return 0
elseif (meta.searches or '') ~= searches then
  return refuse('searches', meta.searches)
end
stamp()

-- One for each sort of line. That of a record says whether it stored it.
local restore = {}

-- Only a logbook marked `restored` takes records, and a reset leaves the mark behind.
function restore.person(person)
  local user, consent = person.user, person.consent
  local chosen, resets, logbook = read_person(user)
  local has_row = call('HEXISTS', base .. Key.people, user) == 1
  if logbook.restored then
    return
  elseif resets > 0 and not has_row then -- they were forgotten meanwhile
    return add_forgotten(person_digest(user), person.generation)
  end
  if has_row and (chosen ~= 'unknown' or consent == 'on') then
    consent = chosen
  end
  save_person(user, consent, logbook.count > 0 and resets or person.generation + resets)
  if resets == 0 then
    set(select(3, read_person(user)), 'restored', 1)
  end
end

function restore.forgotten(person)
  add_forgotten(person.digest, person.generation)
end

local function logbook_of(user)
  local _, _, logbook = read_person(user)
  return logbook.restored and logbook
end

function restore.reply(kept)
  local logbook, reply = logbook_of(kept.user), kept.reply
  if logbook then
    call('HSETNX', logbook.prefix .. Key.replies, reply.key, format('%s %s %s', reply.arguments, reply.id, reply.status))
  end
end

function restore.closed_session(closed)
  end_session(closed.session, closed.receipt, closed.free_at)
end

function restore.partition(partition)
  local scope, rules = find_partition(partition.name), partition.rules
  if not scope then
    rules.implicit, rules.reopened = partition.implicit and 1 or nil, partition.reopened and 1 or nil
    scope = open_partition(partition.name, rules, partition.opened)
    set(scope, 'used', partition.used)
    if partition.closed or (scope.session and call('HEXISTS', base .. Key.closed_sessions, scope.session) == 1) then
      update_receipt(partition.receipt, close_partition(scope, partition.receipt), 1)
      set(scope, 'closed', partition.closed or now)
    elseif scope.implicit then
      schedule('expire ' .. scope.id, now + scope.ttl)
    end
  elseif scope.reopened or scope.closed then
    return
  end
  set(scope, 'restored', 1)
end

local function scope_of(arrival)
  if arrival.scope then
    return open_scope(arrival.scope)
  elseif arrival.user ~= '' then
    return logbook_of(arrival.user)
  end
  local scope = find_partition(arrival.partition)
  return scope and scope.restored and not is_closed(scope) and scope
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
  elseif visible(entry) or meta.searches then -- a search takes only the contributions that match it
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
  for _, reach in ipairs(line.forgotten_by) do
    if in_reach(scope, reach) then
      return false
    end
  end
  if not line.entry and (record.written or record.at) <= cutoff(scope) or record.expires and record.expires <= now then
    count_tombstones(scope, 'expired', 1)
    return false
  end
  record.flags = line.follows and scope.author == record.author and Flag.follows or ''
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
  admit(scope, record, free_time(scope, record.at))
  if line.pending then
    await_merging(record)
  end
  if scope.max and live_count(scope) > scope.max then
    evict_oldest(scope)
  end
  return true
end

-- Learnings that were added meanwhile come last.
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

function restore.imported(ids)
  call('SADD', base .. Key.imported, unpack(ids))
end

function restore.fences(fences)
  raise_fences(fences.digests, fences.at)
end

local count, reached = 0, tonumber(meta.restoring)
for _, line in ipairs(lines) do
  if line.is_last then
    call('HDEL', root, 'restoring', 'searches')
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
