-- Taking records out of their scope, and moving them.
-- include: store credit
local function unpost(record, spans)
  local prefix, offset = block_prefix(record), posting_offset(record)
  for i = 1, #spans, 6 do
    local key = prefix .. sub(spans, i, i + 1)
    local low, middle, high, count = spans:byte(i + 2, i + 5)
    local at = (low + middle * 256 + high * 65536) * 8
    -- If the key was lost or has expired, the place is empty or another record's.
    if call('GETRANGE', key, int(at + 6), int(at + 7)) == offset then
      call('SETRANGE', key, int(at), string.rep('\0', count * 8))
    end
  end
end

-- Counts a record's number as dead, and drops its block once nothing in it lives.
local function release_number(record)
  local scope = record.scope
  local block = floor(record.number / scope.size)
  local used = math.min(scope.size, scope.next - block * scope.size)
  local dead = call('HINCRBY', scope.prefix .. Key.blocks, int(block), 1)
  if dead < used then
    return used == scope.size and consider_compacting(scope, block, dead)
  end
  if used < scope.size then
    set(scope, 'next', (block + 1) * scope.size)
  end
  call('HDEL', scope.prefix .. Key.blocks, int(block))
  call('UNLINK', block_prefix(record) .. Key.postings, block_prefix(record) .. Key.levels)
  if scope.wide then
    schedule(format('drop_block %s %d', scope.id, block))
  end
end

local function drop_vector(record)
  local scope = record.scope
  if scope.vectors then
    call(scope.vectors == 'set' and 'VREM' or 'HDEL', scope.prefix .. Key.vectors, int(record.number))
  end
end

local function unlist(record)
  local scope = record.scope
  if call('ZREM', scope.prefix .. Key.order, format('%d %s', record.number, record.id)) == 1 then
    scope.count, scope.length = scope.count - 1, scope.length - record.length
    save_soon(scope, save_counts)
    drop_vector(record)
  end
  if record.lookup ~= '' and call('HGET', scope.prefix .. Key.lookup, record.lookup) == record.id then
    call('HDEL', scope.prefix .. Key.lookup, record.lookup)
  end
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
