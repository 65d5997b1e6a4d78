-- Restores some lines of a backup. What was done in the space since the restore began wins over them.
-- In: the backup's checksum, the searches that the caller has applied, then for each line: its number, its step,
--     how many arguments follow, and those. A line that was restored already is passed over.
-- Out: how many records were stored.
-- include: ../transfer/arrivals
if meta.backup ~= ARGV[1] then
  return refuse('dropped')
elseif not meta.restoring then
  return 0
elseif (meta.searches or '') ~= ARGV[2] then
  return refuse('searches', meta.searches)
end
stamp()

local function optional(value)
  return value ~= '' and value or nil
end

local steps = {}

-- user, consent, generation. Only a logbook marked `restored` takes records, and a reset leaves the mark behind.
function steps.person(i)
  local user, consent, generation = ARGV[i], ARGV[i + 1], tonumber(ARGV[i + 2])
  local chosen, resets, present = read_person(user)
  if open_scope(present).restored then
    return
  end
  if call('HEXISTS', base .. Key.people, user) == 1 and (chosen ~= 'unknown' or consent == 'on') then
    consent = chosen
  end
  generation = open_scope(present).count > 0 and tonumber(resets) or generation + resets
  call('HSET', base .. Key.people, user, format('%s %d', consent, generation))
  if resets == '0' then
    set(open_scope(select(3, read_person(user))), 'restored', 1)
  end
end

local function logbook_of(user)
  local logbook = open_scope(select(3, read_person(user)))
  return logbook.restored and logbook
end

-- user, the key's digest, the reply
function steps.reply(i)
  local logbook = logbook_of(ARGV[i])
  if logbook then
    call('HSETNX', logbook.prefix .. Key.replies, ARGV[i + 1], ARGV[i + 2])
  end
end

-- session, when it may be used again, a new receipt id
function steps.closed_session(i)
  if call('HSETNX', base .. Key.closed_sessions, ARGV[i], ARGV[i + 2]) == 1 then
    schedule('retire_session ' .. ARGV[i], tonumber(ARGV[i + 1]))
  end
end

-- name, opener, max, ttl, idle, session, implicit, reopened, opened, used, closed, a new receipt id
function steps.partition(i)
  local scope = find_partition(ARGV[i])
  if not scope then
    scope = open_partition(ARGV[i], {
      opener = ARGV[i + 1], max = tonumber(ARGV[i + 2]), ttl = tonumber(ARGV[i + 3]), idle = tonumber(ARGV[i + 4]),
      session = optional(ARGV[i + 5]), implicit = tonumber(ARGV[i + 6]), reopened = tonumber(ARGV[i + 7]),
    }, tonumber(ARGV[i + 8]))
    set(scope, 'used', tonumber(ARGV[i + 9]))
    local closed = tonumber(ARGV[i + 10])
    if closed or (scope.session and call('HEXISTS', base .. Key.closed_sessions, scope.session) == 1) then
      settle(ARGV[i + 11], close_partition(scope, ARGV[i + 11]), 1)
      set(scope, 'closed', closed or now)
    elseif scope.implicit then
      schedule('expire ' .. scope.id, now + scope.ttl)
    end
  elseif scope.reopened or scope.closed then
    return
  end
  set(scope, 'restored', 1)
end

local function scope_of(kind, name)
  if kind == 'c' then
    return logbook_of(name)
  elseif kind == 'p' then
    local scope = find_partition(name)
    return scope and scope.restored and not is_closed(scope) and scope
  end
  return open_scope(kind .. name)
end

-- its entry, its tags' terms, whether it adds a wording, that wording's terms
local function contribute(record, i)
  local entry = find(ARGV[i])
  if entry and visible(entry) == entry and not has(entry, 's') then
    -- One term gives its length. The entry's own line had the cited digests, which `attach` would add again.
    local cited = optional(record.cited)
    record.terms, record.cited = sub(record.terms, 1, 8), ''
    admit(entry.scope, record, record.at)
    attach(record, entry, ARGV[i + 1], ARGV[i + 2] == '1' and ARGV[i + 3])
    cite_on(record, cited)
  elseif visible(entry) or meta.searches then -- a search takes only the contributions that match it
    admit(open_scope('j'), record, free_time(open_scope('j'), record.at))
    await_merging(record)
  else
    return false
  end
  return true
end

-- the scope's kind, its agent, user or partition, follows (0 or 1), pending (0 or 1), an arrival (10)[, a merge (4)]
function steps.record(i, count)
  local scope, record = scope_of(ARGV[i], ARGV[i + 1]), arrival(i + 4)
  if not scope or call('HEXISTS', base .. Key.ids, record.id) == 1 then
    return false
  elseif record.at <= cutoff(scope) then
    count_tombstones(scope, 'expired', 1)
    return false
  end
  record.flags = ARGV[i + 2] == '1' and scope.author == record.author and 'n' or ''
  if count > 14 then
    return contribute(record, i + 14)
  end

  local rival = record.lookup ~= '' and scope.kind ~= 'e' and visible(look_up(scope, record.lookup))
  if scope.kind == 'e' or (rival and scope.kind == 'f' and record.body:find('"key":"', 1, true)) then
    return admit_earlier(record)
  elseif rival and (scope.kind == 'l' or scope.kind == 'p') then
    return false
  elseif rival then
    record.lookup = ''
  end
  admit(scope, record, free_time(scope, record.at))
  if ARGV[i + 3] == '1' then
    await_merging(record)
  end
  if scope.max and live_count(scope) > scope.max then
    evict_oldest(scope)
  end
  return true
end

-- agent, version, ids in order. Learnings that were added meanwhile come last.
function steps.learnings(i, count)
  local scope = open_scope('l' .. ARGV[i])
  for position = i + count - 1, i + 2, -1 do
    if call('LREM', scope.prefix .. Key.list, -1, ARGV[position]) == 1 then
      call('LPUSH', scope.prefix .. Key.list, ARGV[position])
    end
  end
  call('ZADD', base .. Key.scopes, 0, scope.id)
  set(scope, 'version', (scope.version or 0) + ARGV[i + 1])
end

-- the tombstone
function steps.tombstone(i)
  if call('LLEN', base .. Key.tombstones) < tonumber(meta.tombstone_limit or Default.tombstone_limit) then
    call('RPUSH', base .. Key.tombstones, ARGV[i])
  end
end

-- a partition or '', then each reason and its count
function steps.erased(i, count)
  for position = i + 1, i + count - 1, 2 do
    call('HINCRBY', base .. Key.tally .. ARGV[i], ARGV[position], ARGV[position + 1])
  end
end

local i, stored, reached = 3, 0, tonumber(meta.restoring)
while i <= #ARGV do
  local line, step, count = tonumber(ARGV[i]), ARGV[i + 1], tonumber(ARGV[i + 2])
  if step == 'end' then
    call('HDEL', root, 'restoring', 'searches')
    return stored
  elseif line > reached then
    stored, reached = stored + (steps[step](i + 3, count) and 1 or 0), line
  end
  i = i + 3 + count
end
call('HSET', root, 'restoring', int(reached))
return stored
