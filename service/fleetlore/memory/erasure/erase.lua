-- Erasing records. A record is hidden at once; what a script has no time to remove, a worker does.
-- include: contributions statements memory/erasure/receipts memory/partitions/rules
local spent, noted = 0, false

-- Whether this script has removed as much as one script should.
local function budget_spent()
  return spent + ledger_work / 2 > 600
end

-- Tells a private Redis that its files hold erased text.
local function note_erasure()
  if not noted then
    noted = call('INCR', shard() .. Key.erasures)
  end
end

local function save_tally(tally)
  local scope, reason, count = tally.scope, tally.reason, int(tally.count)
  call('HINCRBY', base .. Key.tally, reason, count)
  call('HINCRBY', shard() .. Key.erased, reason, count)
  if scope.name then
    call('HINCRBY', base .. Key.tally .. scope.name, reason, count)
  end
  tally.count = 0
end

-- A restore in place only erases again what the space has counted, and left tombstones for.
local function count_tombstones(scope, reason, count)
  if staged_by ~= '' then
    return
  end
  scope.tallies = scope.tallies or {}
  local tally = scope.tallies[reason] or { scope = scope, reason = reason, count = 0 }
  scope.tallies[reason], tally.count = tally, tally.count + count
  save_soon(tally, save_tally)
end

local function tombstone_limit()
  return tonumber(meta.tombstone_limit or Default.tombstone_limit)
end

local function leave_tombstones(lines)
  local limit = tombstone_limit()
  if staged_by == '' and call('LPUSH', base .. Key.tombstones, unpack(lines)) > limit then
    call('LTRIM', base .. Key.tombstones, 0, int(limit - 1))
  end
end

-- `Tombstone` in `scripts.py`.
local function tombstone(id, reason, at, partition, agent, own_since)
  local line = format('%s %s %d %s', id, reason, at, partition or '')
  return (agent or '') == '' and line or format('%s %s %d', line, agent, own_since)
end

local function purge(record)
  spent = spent + 10 + #unfold(record).spans / 6 + #record.body / 500
  clear(record)
  note_erasure()
end

local function count_erased(record, reason)
  count_records(-1)
  count_tombstones(record.scope, reason, 1)
  local agent, writer = reason == 'expired' and '' or actor, record.edited and (record.editor or '') or record.author
  local own_since = writer == agent and (record.edited or created(record)) or 0
  leave_tombstones({ tombstone(record.id, reason, now - skew, record.scope.name, agent, own_since) })
  note('erased', record, agent, reason)
end

local function note_withdrawal(record, reason)
  if record.scope.kind ~= Kind.replaced then
    note('withdrawn', record, nil, reason)
  end
end

-- The ids of what is kept of a record for a rollback: see `memory/corrections/images.py`.
local function images_of(id)
  return open_scope(Const.UNDO).count > 0 and call('LRANGE', base .. Key.history .. live_id(id), 0, -1) or {}
end

local function count_replaced(change)
  meta.replaced = call('HINCRBY', root, 'replaced', change)
end

-- Hides a record from every read. Says whether its vector could be removed too.
local function hide(record, reason)
  local scope, unlisted = record.scope, unlist(record)
  call('HDEL', base .. Key.ids, record.id)
  if scope.kind == Kind.replaced then -- it had its tombstone when it was replaced
    count_replaced(-1)
  else
    count_erased(record, reason)
  end
  if has(record, Flag.restated) then
    drop_statements(record)
  end
  drop_folded(record)
  if scope.kind == Kind.earlier or scope.id == Const.UNDO then
    call('LREM', base .. Key.history .. record.lookup, -1, record.id)
  elseif scope.kind == Kind.learning or scope.kind == Kind.replaced then
    call('LREM', scope.prefix .. Key.list, 1, record.id)
  elseif scope.kind == Kind.journal then
    call('ZREM', base .. Key.pending, record.id)
  end
  return unlisted
end

local function await_purge(place, reason, receipt)
  queue_purge(place, reason, receipt)
  if receipt then
    update_receipt(receipt, 0, 1)
  end
end

-- A worker may still have to remove the hashes of an erased record's queries. The receipt waits for that.
local function await_recount(scope, receipt)
  if scope.uncounted and receipt then
    await_purge('- 0', 'nothing', receipt)
  end
end

-- Erases a record, and an entry's contributions with it. A worker finishes what is too much for one script or
-- has failed, and `receipt` waits for that.
local function erase(record, reason, receipt)
  for _, id in ipairs(record.scope.id ~= Const.UNDO and images_of(record.id) or {}) do
    erase(find(id), reason, receipt)
  end
  if record.entry ~= '' then
    detach(record, entry_of(record))
  end
  local is_small = not has(record, Flag.merged) and size_of(record) < 16384
  if hide(record, reason) and is_small and not budget_spent() and pcall(purge, record) then
    return await_recount(record.scope, receipt)
  end
  raise_flag(record, Flag.gone)
  await_purge(place_of(record), reason, receipt)
end

-- Erases the before-images of a record that is removed without `erase`.
local function erase_images(id, receipt)
  for _, image in ipairs(images_of(id)) do
    erase(find(image), 'replaced', receipt)
  end
end

-- Gives the id of the record that went.
local function evict_oldest(scope)
  local oldest = call('ZRANGEBYSCORE', scope.prefix .. Key.order, '(' .. int(cutoff(scope)), '+inf', 'LIMIT', 0, 1)
  local record = load(scope, (read_listing(oldest[1])))
  erase(record, 'evicted')
  return record.id
end

-- Erases a record that is past its time, unless it is an entry with a contribution that has yet to expire.
-- Says whether the record stays.
local function expire_or_wait(record)
  if has_expired(record) then
    return erase(record, 'expired')
  end
  schedule('expire_entry ' .. record.id, last_written(record) + (record.scope.ttl or 0))
  return true
end

local function unswept(scope)
  return '(' .. int(scope.swept or -1)
end

-- Erases up to `most` expired records, oldest first.
local function erase_expired(scope, most)
  notice_native_expiry(scope)
  local due = scope.expiring and call('ZRANGEBYSCORE', scope.prefix .. Key.expiring, '-inf', int(now), 'LIMIT', 0, most)
    or call('ZRANGEBYSCORE', scope.prefix .. Key.order, unswept(scope), int(cutoff(scope)), 'LIMIT', 0, most)
  for _, member in ipairs(due) do
    local number, id = read_listing(member)
    -- Native expiry may have taken the content already.
    local record = load(scope, number) or {
      scope = scope, number = number, id = id, at = 0, length = 0, expires = 0,
      author = '', lookup = '', entry = '', flags = '', labels = '', body = '', spans = '',
    }
    if expire_or_wait(record) then
      set(scope, 'swept', record.at)
    end
    if budget_spent() then
      return
    end
  end
end

-- Hides a whole scope, in constant time, and gives the number of its live records.
local function close_scope(scope, reason, receipt)
  local live = live_count(scope)
  set(scope, 'closed', math.max(now, scope.last or 0))
  set(scope, 'reason', reason)
  set(scope, 'closer', reason == 'closed' and actor or '')
  set(scope, 'receipt', receipt)
  call('ZREM', base .. Key.scopes, scope.id)
  count_records(-scope.count)
  for cause, count in pairs({ [reason] = live, expired = scope.count - live }) do
    if count > 0 then
      count_tombstones(scope, cause, count)
    end
  end
  set(scope, 'floor', cutoff(scope))
  finish('expire ' .. scope.id)
  schedule('erase ' .. scope.id)
  note_change('closed', receipt, scope.kind, nil, reason)
  return live
end
