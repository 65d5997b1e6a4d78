-- Taking records out of their scope, and moving them.
-- include: add credit
-- Counts a record's number as dead, and drops its block once nothing in it lives.
local function release_number(record)
  local scope = record.scope
  local block = floor(record.number / scope.size)
  local used, count = scope.next - block * scope.size, call('HINCRBY', scope.prefix .. Key.blocks, int(block), 1)
  local dead, size = read_block(scope, count)
  if dead < math.min(used, size) then
    return used >= scope.size and consider_compacting(scope, block, count)
  end
  if used < scope.size then
    set(scope, 'next', (block + 1) * scope.size)
  end
  call('HDEL', scope.prefix .. Key.blocks, int(block))
  local prefix = block_prefix(record)
  call('UNLINK', prefix .. Key.postings, prefix .. Key.levels, prefix .. Key.traits)
  if call('EXISTS', scope.prefix .. Key.blocks) == 0 then
    call('UNLINK', scope.prefix .. Key.edits)
  end
  if scope.wide then
    schedule(format('drop_block %s %d', scope.id, block))
  end
end

-- `send` is `call`, or `redis.pcall` to learn of a failure. Says whether the vector is gone.
local function drop_vector(scope, number, send)
  return not scope.vectors
    or type(send(scope.vectors == 'set' and 'VREM' or 'HDEL', scope.prefix .. Key.vectors, int(number))) == 'number'
end

local function drop_lookup(record)
  if record.lookup ~= '' and call('HGET', record.scope.prefix .. Key.lookup, record.lookup) == record.id then
    call('HDEL', record.scope.prefix .. Key.lookup, record.lookup)
  end
end

-- Takes a record out of its scope's order, lookup and vectors. Says whether the vector went: a server may
-- deny only the vector commands, and a worker then keeps trying.
local function unlist(record)
  local scope = record.scope
  if call('ZREM', scope.prefix .. Key.order, listing(record)) == 1 then
    scope.count, scope.length = scope.count - 1, scope.length - record.length
    save_soon(scope, save_counts)
    unlist_times(record)
  end
  drop_lookup(record)
  return drop_vector(scope, record.number, redis.pcall) or queue_purge(place_of(record), 'vector')
end

-- Removes all that a record has in its scope, once it is unlisted. The record goes last: if a step fails,
-- it still says what is left.
local function clear(record)
  unpost(record, unfold(record).spans)
  drop_credit(record)
  drop_traits(record)
  unsave(record)
  release_number(record)
end

local KEPT_IN_A_MOVE = 'id at author asserted occurred expires restated skew edited editor returned returner away ended ender round position version weight lapses heirs'

-- Puts `new`, a draft, in `scope` in place of `old`, with its id, times and credit. It gets any `changes` to
-- those; `false` takes one away.
local function move(old, scope, new, changes)
  local credit = whole_credit(old)
  for name in KEPT_IN_A_MOVE:gmatch('%a+') do
    new[name] = old[name]
  end
  new.flags = old.flags:gsub(Flag.follows, '')
  for name, value in pairs(changes or {}) do
    new[name] = value or nil
  end
  if new.id ~= old.id then
    call('HDEL', base .. Key.ids, old.id)
    pass_folded(old, new)
    if has(old, Flag.restated) then
      call('RENAME', statements_of(old), statements_of(new))
    end
  end
  if old.scope.restated then
    note_own_keys(scope)
  end
  new.traits = is_shared(new) and (held_traits(old) or string.rep('\0', 18)) or nil
  unlist(old)
  place(scope, new)
  clear(old)
  if scope ~= old.scope and scope.kind ~= Kind.earlier then
    note_move(new)
  end
  put_credit(new, unpack(credit))
end

-- A draft that copies a record. A narrow scope's postings have no buckets, so its drafts fit no wide scope.
local function copy_of(record)
  return { lookup = record.lookup, labels = unfold(record).labels, body = record.body, terms = posted_terms(record, record.spans) }
end

-- Indexes a listed record by other terms, where it is.
local function repost(record, terms)
  local length = length_in(terms)
  if length ~= record.length then
    unpost(record, unfold(record).spans)
    set(record.scope, 'length', record.scope.length - record.length + length)
    record.spans, record.length = '', length
  end
  record.spans = post_again(record, unfold(record).spans, terms)
  save(record)
end
