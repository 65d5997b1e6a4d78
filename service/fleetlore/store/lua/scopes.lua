-- Scopes, and their state. `store/scopes.py` says what an id is made of.
-- include: space changes
local TEXT_FIELDS = {
  author = true, name = true, session = true, opener = true, receipt = true, reason = true, vectors = true, closer = true,
}
local scopes = {}

local function is_wide(id)
  return id == Kind.fact or id == Kind.journal
end

local function open_scope(id)
  local scope = scopes[id]
  if scope then
    return scope
  end
  local wide = is_wide(id)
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
  local idle = not scope.closed and scope.idle and now >= scope.used + scope.idle
  if idle then
    hold_time()
  end
  return scope.closed or idle
end

-- Records written at or before this time have expired. `floor` holds it when retention is lengthened.
local function cutoff(scope)
  return math.max(scope.ttl and now - scope.ttl or -1, scope.floor or -1)
end

local function live_count(scope)
  local live, order = scope.count, scope.prefix .. Key.order
  if live > 0 and cutoff(scope) >= 0 then
    -- Entries at or before `swept` still count, since a later contribution keeps each of them alive.
    live = call('ZCOUNT', order, '(' .. int(cutoff(scope)), '+inf')
      + (scope.swept and call('ZCOUNT', order, '-inf', int(scope.swept)) or 0)
  elseif live > 0 and scope.expiring then
    live = live - call('ZCOUNT', scope.prefix .. Key.expiring, '-inf', int(now))
  end
  if live < scope.count then
    hold_time()
  end
  return live
end

-- How long a closed partition or session refuses writes.
local function closed_for()
  return math.ceil((meta.closed_retention_days or Default.closed_retention_days) * Const.DAY)
end

-- How long what an agent overwrote is kept for a rollback.
local function undo_window()
  return math.ceil((meta.undo_days or Default.undo_days) * Const.DAY)
end

-- A partition's content also expires by itself, an hour late, in case no worker runs.
local function expire_natively(scope, key)
  if scope.horizon then
    call('PEXPIRE', key, int((scope.horizon - now) / 1000))
  end
end

-- Every key of a narrow scope that holds content.
local function content_keys(scope)
  local prefix = scope.prefix
  local keys = {
    prefix .. Key.records, prefix .. Key.lookup, prefix .. Key.credit, prefix .. Key.warrants, prefix .. Key.vectors,
    prefix .. Key.dated, prefix .. Key.edits,
  }
  for _, block in ipairs(call('HKEYS', prefix .. Key.blocks)) do
    keys[#keys + 1] = prefix .. block .. ':' .. Key.postings
    keys[#keys + 1] = prefix .. block .. ':' .. Key.levels
    keys[#keys + 1] = prefix .. block .. ':' .. Key.traits
  end
  return keys
end

local function logbook_id(user, generation)
  return Kind.checkpoint .. generation .. '.' .. user
end

-- A forgotten person's generation is kept under this, in place of their name. It must not change.
local function person_digest(user)
  local first, second = 1234567891, 987654321
  for i = 1, #user do
    first, second = (first * 1000003 + user:byte(i)) % 2147483647, (second * 999331 + user:byte(i)) % 2147483629
  end
  return format('%08x%08x', first, second)
end

local function add_forgotten(digest, generations)
  call('HINCRBY', base .. Key.forgotten, digest, int(generations))
  call('HSET', root, 'forgotten', 1)
  meta.forgotten = 1
end

-- A person's consent, generation and present logbook.
local function read_person(user)
  local row = call('HGET', base .. Key.people, user)
    or 'unknown ' .. (meta.forgotten and call('HGET', base .. Key.forgotten, person_digest(user)) or 0)
  local consent, generation = row:match('(%a+) (%d+)')
  return consent, tonumber(generation), open_scope(logbook_id(user, generation))
end

local function save_person(user, consent, generation)
  call('HSET', base .. Key.people, user, format('%s %d', consent, generation))
end

local function is_past(scope)
  return scope.kind == Kind.earlier or scope.kind == Kind.replaced
end

local function is_teams(scope)
  return scope.id:sub(2, 2) == '@'
end

-- Whether a token may reach a scope. An empty agent or user means that it is bound to none.
local function in_reach(scope, reach)
  if scope.kind == Kind.learning or scope.kind == Kind.replaced then
    return reach.agent == '' or scope.id:sub(2) == reach.agent or is_teams(scope) or scope.id == Const.UNDO
  end
  return scope.kind ~= Kind.checkpoint or reach.user == '' or scope.id:match('%.(.*)$') == reach.user
end

-- Tells whoever erases a whole scope that its records have keys of their own: statements, or folded verdicts.
local function note_own_keys(scope)
  if not scope.restated then
    set(scope, 'restated', 1)
  end
end

-- Keeps the scope's next record from being ranked as a neighbour of the one before it.
local function end_run(scope)
  set(scope, 'author', ':')
end

local function raise_version(scope)
  set(scope, 'version', (scope.version or 0) + 1)
end

local function find_partition(name)
  local id = call('HGET', base .. Key.partitions, name)
  return id and open_scope(id)
end

local function put(scope, part, field, value)
  call('HSET', scope.prefix .. part, field, value)
  expire_natively(scope, scope.prefix .. part)
end
