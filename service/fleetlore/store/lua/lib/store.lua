-- Adding records.
-- include: index vectors
local RUN_GAP = 600 * Const.SECOND

-- The six arguments from ARGV[i] on, as `store/records.py` drafts them.
local function draft(i)
  return {
    id = ARGV[i], author = ARGV[i + 1], lookup = ARGV[i + 2], tags = ARGV[i + 3], body = ARGV[i + 4],
    terms = ARGV[i + 5], entry = '',
    at = nil, flags = nil, -- a table of nine fields has room for the rest, and need not grow
  }
end

local function save(record)
  unfold(record)
  local head = format('%s %d %s %s %s %s %d\n',
    record.id, record.at, record.author, record.lookup, record.entry, record.flags, record.length)
  record.blob = head .. record.tags .. '\n' .. record.body .. '\n' .. record.spans
  put(record.scope, Key.records, int(record.number), record.blob)
end

local function save_counts(scope)
  call('HSET', scope.prefix .. Key.state, 'next', int(scope.next), 'count', int(scope.count),
    'length', int(scope.length), 'author', scope.author or ':', 'last', int(scope.last or 0))
end

-- A scope's order holds what listing and eviction see: no merged contributions, nothing gone.
local function enlist(record, is_new)
  local scope = record.scope
  scope.count, scope.length = scope.count + 1, scope.length + record.length
  call('ZADD', scope.prefix .. Key.order, int(record.at), format('%d %s', record.number, record.id))
  scope.author, scope.last = record.author, record.at
  save_soon(scope, save_counts)
  if scope.ttl and (scope.count == 1 or record.at < now) then
    schedule('expire ' .. scope.id, record.at + scope.ttl)
  end
  await_embedding(record, is_new)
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

-- Gives `old` the tags of its repeat `new`, and says whether there was room for them.
local function add_tags(old, new)
  local added, terms = {}, {}
  for _, pair in ipairs(tag_terms(new.tags, new.terms)) do
    if not ('\t' .. old.tags .. '\t'):find('\t' .. pair[1] .. '\t', 1, true) then
      added[#added + 1], terms[#terms + 1] = pair[1], pair[2]
    end
  end
  if #added + #tag_terms(old.tags, '') > 64 then
    return false
  end
  stamp()
  if #added > 0 then
    old.tags = old.tags .. (old.tags == '' and '' or '\t') .. table.concat(added, '\t')
    old.spans = old.spans .. post(old, table.concat(terms))
    save(old)
  end
  return true
end
