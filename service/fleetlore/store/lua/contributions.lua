-- Merged journal entries. Each contribution stays a record of its own, and lends the entry its facets:
-- its tags ('t'), its author ('a') and, if that adds something, its wording ('w').
-- The `merged` hash counts each facet's lenders and holds its spans. The facets set keeps their order,
-- in three bands below zero, and above zero the contributions' ids by time.
-- include: remove
local BAND = { t = -3e15, a = -2e15, w = -1e15 }

-- Each facet with its terms. `lent` is a `Lent` of `memory/journal/scripts.py`.
local function facets_of(record, lent)
  local facets = {}
  for i, tag in ipairs(tags_in(unfold(record).labels)) do
    facets[i] = { 't' .. tag, lent.tag_terms and lent.tag_terms[i] }
  end
  if record.author ~= '' then
    facets[#facets + 1] = { 'a' .. record.author, '' }
  end
  if has(record, Flag.wording) then
    facets[#facets + 1] = { 'w' .. record.body, lent.wording_terms }
  end
  return facets
end

local function members(entry, most)
  return call('ZRANGEBYSCORE', base .. Key.facets .. group_of(entry), 0, '+inf', 'LIMIT', 0, most)
end

local function member_count(entry)
  return has(entry, Flag.merged) and call('ZCOUNT', base .. Key.facets .. group_of(entry), 0, '+inf') or 0
end

local function band(entry, kind, most)
  local low = BAND[kind]
  return call('ZRANGEBYSCORE', base .. Key.facets .. group_of(entry), int(low), '(' .. int(low + 1e15), 'LIMIT', 0, most)
end

-- Works out a record's traits afresh. A restated record gets traits that match any author and any time.
local function rebuild_traits(entry)
  local traits, authors = traits_of(entry), has(entry, Flag.merged) and band(entry, 'a', 257) or {}
  for _, facet in ipairs(authors) do
    traits = both(traits, traits_of({ author = facet:sub(3), at = entry.at, occurred = occurred(entry) }))
  end
  if has(entry, Flag.merged) then
    traits = both(traits, traits_of({ author = entry.author, at = entry.at, restated = math.max(last_seen(entry), entry.at) }))
    traits = both(traits, traits_of(find(members(entry, 1)[1])))
  end
  traits = has(entry, Flag.restated) and pack_time(-2 ^ 60) .. pack_time(2 ^ 60) .. ALL_BITS or traits
  put_traits(entry, #authors > 256 and sub(traits, 1, 12) .. ALL_BITS or traits)
  log_edit(entry.scope, entry.number, Edit.traits)
end

local function seen_between(entry, since, latest)
  return has(entry, Flag.merged) and latest >= 0
    and call('ZCOUNT', base .. Key.facets .. group_of(entry), int(math.max(since, 0)), int(latest)) > 0
end

-- Some of an entry's contributions that occurred in a range, as a filter tests them.
local function contributions_between(entry, since, latest, first, most)
  local found = {}
  for i, id in ipairs(call('ZRANGEBYSCORE', base .. Key.facets .. group_of(entry), int(math.max(since, 0)), int(latest), 'LIMIT', first, most)) do
    local record = unfold(find(id))
    found[i] = { record.author, record.labels, occurred(record), created(record) }
  end
  return found
end

local function has_contributor(entry, author)
  return has(entry, Flag.merged) and call('HEXISTS', base .. Key.merged .. group_of(entry), '#a' .. author) == 1
end

local function takes_contributions(entry)
  return is_listed(entry) and not has(entry, Flag.sealed)
end

-- Whether a record is still what its terms were computed from. New text gives it a new number.
local function is_as_read(record, indexed)
  return record.number == indexed.number and unfold(record).labels == indexed.labels
    and (record.entry ~= '' and entry_of(record).id or '') == indexed.entry
end

local function facet_spans(entry, facet)
  return call('HGET', base .. Key.merged .. group_of(entry), '=' .. facet[1])
end

-- Indexes again the facets of `record` that have other terms now.
local function repost_facets(record, entry, lent)
  for _, facet in ipairs(facets_of(record, lent)) do
    local spans = facet_spans(entry, facet)
    if spans then
      call('HSET', base .. Key.merged .. group_of(entry), '=' .. facet[1], post_again(entry, spans, facet[2]))
    end
  end
end

-- Adds the cost of pooling credit to the script's budget: each row of `own` copies all of `credit`.
local function count_pooling(credit, own)
  ledger_work = ledger_work + #credit * (1 + #own / 20) / 1000
end

-- Says whether the entry gained a term.
local function lend_facets(record, entry, lent)
  local merged, order, gained = base .. Key.merged .. group_of(entry), base .. Key.facets .. group_of(entry), false
  for i, facet in ipairs(facets_of(record, lent)) do
    if call('HINCRBY', merged, '#' .. facet[1], 1) == 1 then
      call('HSET', merged, '=' .. facet[1], post(entry, facet[2]))
      call('ZADD', order, int(BAND[facet[1]:sub(1, 1)] + record.number * 100 + i), ':' .. facet[1])
      gained = gained or facet[2] ~= ''
    end
  end
  return gained
end

local function take_facets(entry, facets)
  local merged, order = base .. Key.merged .. group_of(entry), base .. Key.facets .. group_of(entry)
  for _, facet in ipairs(facets) do
    if call('HINCRBY', merged, '#' .. facet[1], -1) <= 0 then
      unpost(entry, facet_spans(entry, facet) or '')
      call('HDEL', merged, '#' .. facet[1], '=' .. facet[1])
      call('ZREM', order, ':' .. facet[1])
    end
  end
end

-- Folds `record` into `entry`.
local function attach(record, entry, lent)
  local merged, order = base .. Key.merged .. group_of(entry), base .. Key.facets .. group_of(entry)
  local own = own_credit(record)
  local credit = pool(entry_credit(entry), own, 1)
  count_pooling(credit, own)
  unlist(record)
  local posted = { scope = record.scope, number = record.number, flags = record.flags, spans = unfold(record).spans }
  record.entry, record.spans, record.flags = group_of(entry), '', lent.adds_wording and Flag.wording or ''
  save(record)
  if not has(entry, Flag.merged) then
    raise_flag(entry, Flag.merged)
    list_times(entry)
  end
  widen_traits(entry, record)
  unpost(posted, posted.spans, not lend_facets(record, entry, lent))
  call('ZADD', order, int(occurred(record)), record.id)
  if occurred(record) ~= record.at and record.at > last_written(entry) then
    call('HSET', merged, 'written', int(record.at))
  end
  call('HSET', merged, 'credit', credit)
  put_verdicts(entry, record, take_verdicts(record, record))
  if own ~= '' then
    set_level(record, '')
    set_level(entry, credit)
    cite_on(entry, cited_on(record))
  end
end

-- Takes back from `entry` all that `record` lent it. Gives the lines of its verdicts, which no ledger then has.
local function detach(record, entry)
  local merged, order = base .. Key.merged .. group_of(entry), base .. Key.facets .. group_of(entry)
  take_facets(entry, facets_of(record, {}))
  local own = own_credit(record)
  if own ~= '' then
    local credit = pool(entry_credit(entry), own, -1)
    count_pooling(credit, own)
    call('HSET', merged, 'credit', credit)
    set_level(entry, credit)
  end
  local verdicts = take_verdicts(entry, record)
  call('ZREM', order, record.id)
  if member_count(entry) == 0 then
    call('UNLINK', merged, order)
    call('HDEL', base .. Key.aliases, '>' .. group_of(entry))
    entry.group, entry.flags = nil, entry.flags:gsub(Flag.merged, '')
    save(entry)
  end
  if entry.at <= cutoff(entry.scope) then
    schedule('expire_entry ' .. entry.id)
  end
  record.entry, record.flags = '', ''
  return verdicts
end

-- Makes a contribution an entry of its own again.
local function set_free(record, entry, terms)
  local journal = record.scope
  put_verdicts(record, record, detach(record, entry))
  record.spans = post(record, terms)
  find_free_time(record)
  save(record)
  enlist(record)
  note('unmerged', record)
  -- Workers that hold the day's entries have passed over this one.
  set(journal, 'revision', (journal.revision or 0) + 1)
  call('RPUSH', journal.prefix .. Key.list, int(record.number))
  call('LTRIM', journal.prefix .. Key.list, -4096, -1)
  call('EXPIRE', journal.prefix .. Key.list, 600) -- by then every worker has read its days again
  if own_credit(record) ~= '' then
    set_level(record, own_credit(record))
  end
  end_run(journal)
end

-- Erases an entry's own contribution. `heir` has the same text, so it can take the entry's place in the index,
-- and no other contribution is touched.
local function pass_on(entry, heir, terms)
  local own = whole_credit(heir)
  detach(heir, entry)
  local pooled = has(entry, Flag.merged) and pool(entry_credit(entry), own_credit(entry), -1)
  clear(heir)
  unlist(entry)
  drop_credit(entry)
  call('HDEL', base .. Key.ids, entry.id)
  entry.group, entry.flags = pooled and group_of(entry) or nil, entry.flags:gsub(Flag.sealed, '')
  for name in ('id at author labels occurred asserted skew edited editor'):gmatch('%a+') do
    entry[name] = heir[name]
  end
  find_free_time(entry)
  enlist(entry)
  repost(entry, terms)
  log_edit(entry.scope, entry.number, Edit.lost) -- a process may have cached the number under its old id
  call('HSET', base .. Key.ids, entry.id, place_of(entry))
  put_credit(entry, unpack(own))
  if pooled then
    call('HSET', base .. Key.aliases, '>' .. entry.group, entry.id)
    call('HSET', base .. Key.merged .. entry.group, 'credit', pool(pooled, own[1], 1))
    set_level(entry, entry_credit(entry))
  end
  end_run(entry.scope)
end
