-- A scope is a set of records with one visibility and an index of its own. Its id begins with its kind:
--   f facts, e earlier values of facts, j the journal, l<agent> learnings,
--   c<generation>.<user> a logbook, p<number> one opening of a partition.
-- include: space
local TEXT_FIELDS = {
  author = true, name = true, session = true, opener = true, receipt = true, reason = true, vectors = true,
}
local scopes = {}

local function open_scope(id)
  local scope = scopes[id]
  if scope then
    return scope
  end
  local wide = id == 'f' or id == 'j'
  scope = {
    id = id, kind = id:sub(1, 1), prefix = base .. id .. ':',
    wide = wide, size = wide and Const.WIDE_BLOCK or Const.NARROW_BLOCK,
    next = 0, count = 0, length = 0,
  }
  local state = call('HGETALL', scope.prefix .. Key.state)
  for i = 1, #state, 2 do
    scope[state[i]] = TEXT_FIELDS[state[i]] and state[i + 1] or tonumber(state[i + 1])
  end
  scopes[id] = scope
  return scope
end

local function set(scope, field, value)
  scope[field] = value
  call('HSET', scope.prefix .. Key.state, field, type(value) == 'number' and int(value) or value)
end

local function unset(scope, field)
  scope[field] = nil
  call('HDEL', scope.prefix .. Key.state, field)
end

local function is_closed(scope)
  return scope.closed or (scope.idle and now >= scope.used + scope.idle)
end

-- Records written at or before this time have expired. `floor` holds it when retention is lengthened.
local function cutoff(scope)
  return math.max(scope.ttl and now - scope.ttl or -1, scope.floor or -1)
end

local function live_count(scope)
  if scope.count == 0 or cutoff(scope) < 0 then
    return scope.count
  end
  return call('ZCOUNT', scope.prefix .. Key.order, '(' .. int(cutoff(scope)), '+inf')
end

-- A partition's content also expires by itself, an hour late, in case no worker runs.
local function backstop(scope, key)
  if scope.horizon then
    call('PEXPIREAT', key, int(scope.horizon / 1000))
  end
end

-- Every key of a narrow scope that holds content.
local function content_keys(scope)
  local prefix = scope.prefix
  local keys = {
    prefix .. Key.records, prefix .. Key.lookup, prefix .. Key.credit, prefix .. Key.warrants, prefix .. Key.vectors,
  }
  for _, block in ipairs(call('HKEYS', prefix .. Key.blocks)) do
    keys[#keys + 1] = prefix .. block .. ':' .. Key.postings
    keys[#keys + 1] = prefix .. block .. ':' .. Key.levels
  end
  return keys
end

-- A person's consent and generation, and the id of their present logbook.
local function read_person(user)
  local consent, generation = (call('HGET', base .. Key.people, user) or 'unknown 0'):match('(%a+) (%d+)')
  return consent, generation, 'c' .. generation .. '.' .. user
end

local function find_partition(name)
  local id = call('HGET', base .. Key.partitions, name)
  return id and open_scope(id)
end

local function put(scope, part, field, value)
  call('HSET', scope.prefix .. part, field, value)
  backstop(scope, scope.prefix .. part)
end
