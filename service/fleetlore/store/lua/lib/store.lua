-- Adding and moving records.
-- include: credit vectors
local RUN_GAP = 600 * Const.SECOND

-- The six arguments from ARGV[i] on, as `store/records.py` drafts them.
local function draft(i)
  return {
    id = ARGV[i], author = ARGV[i + 1], lookup = ARGV[i + 2], tags = ARGV[i + 3], body = ARGV[i + 4],
    terms = ARGV[i + 5], entry = '',
  }
end

local function save(record)
  unfold(record)
  local head = format('%s %d %s %s %s %s %d\n',
    record.id, record.at, record.author, record.lookup, record.entry, record.flags, record.length)
  record.blob = head .. record.tags .. '\n' .. record.body .. '\n' .. record.spans
  put(record.scope, Key.records, int(record.number), record.blob)
end

-- A scope's order holds what listing and eviction see: no merged contributions, nothing gone.
local function enlist(record, is_new)
  local scope = record.scope
  scope.count, scope.length = scope.count + 1, scope.length + record.length
  call('ZADD', scope.prefix .. Key.order, int(record.at), format('%d %s', record.number, record.id))
  call('HSET', scope.prefix .. Key.state, 'next', int(scope.next), 'count', int(scope.count),
    'length', int(scope.length), 'author', record.author, 'last', int(record.at))
  scope.author, scope.last = record.author, record.at
  if scope.ttl and (scope.count == 1 or record.at < now) then
    schedule('expire ' .. scope.id, record.at + scope.ttl)
  end
  await_embedding(record, is_new)
end

local function unlist(record)
  local scope = record.scope
  if call('ZREM', scope.prefix .. Key.order, format('%d %s', record.number, record.id)) == 1 then
    scope.count, scope.length = scope.count - 1, scope.length - record.length
    call('HSET', scope.prefix .. Key.state, 'count', int(scope.count), 'length', int(scope.length))
    drop_vector(record)
  end
  if record.lookup ~= '' and call('HGET', scope.prefix .. Key.lookup, record.lookup) == record.id then
    call('HDEL', scope.prefix .. Key.lookup, record.lookup)
  end
end

local function place(scope, record)
  if not record.flags then
    record.flags = scope.author == record.author and math.abs(record.at - scope.last) < RUN_GAP and 'n' or ''
  end
  record.scope, record.number, record.length = scope, take_number(scope), record.terms:byte(8) or 0
  record.spans = post(record, record.terms)
  save(record)
  enlist(record, true)
  call('HSET', base .. Key.ids, record.id, format('%s %d', scope.id, record.number))
  if record.lookup ~= '' and scope.kind ~= 'e' then
    put(scope, Key.lookup, record.lookup, record.id)
  end
end

local function add(scope, record, at)
  record.at = at
  place(scope, record)
  count_records(1)
end

-- Removes all that a record has in its scope, once it is unlisted.
local function clear(record)
  local prefix = record.scope.prefix
  unpost(record, unfold(record).spans)
  call('HDEL', prefix .. Key.records, int(record.number))
  if call('HDEL', prefix .. Key.credit, record.id) == 1 then
    set_level(record, '')
  end
  call('HDEL', prefix .. Key.warrants, record.id, record.id .. '#')
  release_number(record)
end

-- For two seconds, a recall that has read a key's old place can find its present value from there.
local function leave_signpost(old)
  call('SET', format('%s%s%s:%d', root, Key.once, old.scope.id, old.number), old.lookup, 'PX', 2000)
end

-- Puts `new`, a draft, in `scope` in place of `old`, with its id, time and credit.
local function move(old, scope, new)
  local credit = own_credit(old)
  local warrants = call('HMGET', old.scope.prefix .. Key.warrants, old.id, old.id .. '#')
  new.id, new.at, new.author, new.entry, new.flags = old.id, old.at, old.author, '', ''
  unlist(old)
  place(scope, new)
  clear(old)
  if credit ~= '' then
    put(scope, Key.credit, new.id, credit)
    set_level(new, credit)
  end
  for i, field in ipairs({ new.id, new.id .. '#' }) do
    if warrants[i] then
      put(scope, Key.warrants, field, warrants[i])
    end
  end
end

-- Each of a draft's tags with its term. The tags' terms come last.
local function tag_terms(tags, terms)
  local found = {}
  for tag in tags:gmatch('[^\t]+') do
    found[#found + 1] = { tag }
  end
  for i, pair in ipairs(found) do
    local last = #terms - 8 * (#found - i)
    pair[2] = terms:sub(last - 7, last)
  end
  return found
end

local function await_merging(record)
  call('ZADD', base .. Key.pending, int(record.number), record.id)
  if not record.scope.merging then
    set(record.scope, 'merging', now)
    schedule('merge')
  end
end
