-- Adding records.
-- include: traits vectors
local RUN_GAP = 600 * Const.SECOND

local function save_counts(scope)
  call('HSET', scope.prefix .. Key.state, 'next', int(scope.next), 'count', int(scope.count),
    'length', int(scope.length), 'author', scope.author or ':', 'last', int(scope.last or 0), 'saved', int(now))
end

-- Indexes a record's times. `dated` lists the records that cannot be found by their time of writing: under
-- their number by when they occurred, and under their number and '+' by when they were last restated, or at
-- -inf if they have several statements. `expiring` lists records with their own lifetime.
local function list_times(record, is_new)
  local scope, number = record.scope, int(record.number)
  if is_new then
    put_traits(record, record.traits or traits_of(record))
  else
    widen_traits(record, record)
  end
  local again = has(record, Flag.restated) and '-inf' or record.restated and int(record.restated)
  if record.occurred or again or has(record, Flag.merged) or (record.skew or 0) < 0 then
    call('ZADD', scope.prefix .. Key.dated, int(occurred(record)), number, again or int(occurred(record)), again and number .. '+' or number)
    expire_natively(scope, scope.prefix .. Key.dated)
    if not scope.dated then
      set(scope, 'dated', 1)
    end
  end
  if record.expires then
    call('ZADD', scope.prefix .. Key.expiring, int(record.expires), listing(record))
    set(scope, 'expiring', 1)
    schedule('expire ' .. scope.id, record.expires)
  elseif scope.expiring then
    call('ZREM', scope.prefix .. Key.expiring, listing(record))
  end
  if record.lapses and record.lapses ~= record.expires then
    schedule('lapse ' .. record.id, record.lapses)
  end
end

local function unlist_times(record)
  local scope = record.scope
  if scope.dated then
    call('ZREM', scope.prefix .. Key.dated, int(record.number), int(record.number) .. '+')
  end
  if scope.expiring then
    call('ZREM', scope.prefix .. Key.expiring, listing(record))
  end
end

-- A scope's order holds what listing and eviction see: no merged contributions, nothing gone.
local function enlist(record, is_new)
  local scope = record.scope
  scope.count, scope.length = scope.count + 1, scope.length + record.length
  call('ZADD', scope.prefix .. Key.order, int(record.at), listing(record))
  scope.author, scope.last = record.author, record.at
  save_soon(scope, save_counts)
  if scope.ttl and (scope.count == 1 or record.at < now) then
    schedule('expire ' .. scope.id, record.at + scope.ttl)
  end
  if scope.swept and record.at <= scope.swept then
    unset(scope, 'swept')
  end
  list_times(record, is_new)
  await_embedding(record, is_new)
end

-- Times are unique in a scope's order, and an import may have taken this record's.
local function find_free_time(record)
  while call('ZCOUNT', record.scope.prefix .. Key.order, int(record.at), int(record.at)) > 0 do
    record.at = record.at + 1
  end
end

local function place(scope, record)
  if not record.flags then
    record.flags = scope.author == record.author and math.abs(record.at - scope.last) < RUN_GAP and Flag.follows or ''
  end
  record.scope, record.number, record.length = scope, take_number(scope), length_in(record.terms)
  record.entry, record.spans = '', post(record, record.terms, true)
  end_block_if_long(record)
  save(record)
  enlist(record, true)
  call('HSET', base .. Key.ids, record.id, place_of(record))
  if record.lookup ~= '' and not is_past(scope) then
    put(scope, Key.lookup, record.lookup, record.id)
  end
end

-- Gives a draft the time of its write.
local function date(record, at)
  record.at, record.occurred, record.asserted = at, tonumber(record.occurred), queued
  if skew ~= 0 or record.ttl then
    record.skew, record.expires = skew ~= 0 and skew or nil, record.ttl and at + record.ttl
  end
end

local function add(scope, record, at)
  date(record, at)
  place(scope, record)
  count_records(1)
  note('written', record, record.author)
end

local function await_merging(record)
  call('ZADD', base .. Key.pending, int(record.number), record.id)
  if not record.scope.merging then
    set(record.scope, 'merging', now)
    schedule('merge')
  end
end
