-- Traits let a filter pass over records without reading them: see `search/index/traits.py`. A record has 18 bytes
-- in its block's string: its first and last time, and a bit in each of six bytes for each of its authors.
-- Traits may match too much, but never too little. All zeros mean unknown, and a first time after the last
-- means that the record is gone.
-- include: postings
local SIZE = 18
local ALL_BITS = '\255\255\255\255\255\255'
local signatures, packed_times = {}, {}

local function signature(author)
  if not signatures[author] then
    local hash, bits = 0, {}
    for i = 1, #author do
      hash = (hash + author:byte(i)) * 48271 % 2147483647
    end
    for i = 1, 6 do
      bits[i], hash = 2 ^ (hash % 8), floor(hash / 8)
    end
    signatures[author] = char(unpack(bits))
  end
  return signatures[author]
end

-- Milliseconds, with 1970 in the middle of six bytes.
local function pack_time(at)
  local milliseconds = (at - at % 1000) / 1000
  if not packed_times[milliseconds] then
    local time = math.min(math.max(milliseconds + 2 ^ 47, 1), 2 ^ 48 - 2)
    packed_times[milliseconds] = char(time % 256, floor(time / 256) % 256, floor(time / 65536) % 256,
      floor(time / 2 ^ 24) % 256, floor(time / 2 ^ 32) % 256, floor(time / 2 ^ 40))
  end
  return packed_times[milliseconds]
end

local function time_in(traits, at)
  local time = 0
  for i = at + 5, at, -1 do
    time = time * 256 + traits:byte(i)
  end
  return time
end

local function is_shared(record)
  return has(record, Flag.restated) or has(record, Flag.merged)
end

-- The traits of a record, a contribution or a statement. Those of a shared record span at least two
-- milliseconds, by which a filter knows that one of its statements may lack a label that the record has.
local function traits_of(said)
  local last = (said.restated or occurred(said)) + (said.flags and is_shared(said) and 1000 or 0)
  local first = math.min(occurred(said), created(said)) -- `as_of` goes by the writing
  local packed = pack_time(first)
  return packed .. (last == first and packed or pack_time(last)) .. signature(said.author)
end

local function either(byte, other)
  for bit = 0, byte == other and -1 or 7 do
    byte = byte + 2 ^ bit * bit_of(floor(other / 2 ^ bit) % 2 > floor(byte / 2 ^ bit) % 2)
  end
  return byte
end

local function both(one, other)
  local bits = {}
  for i = 1, 6 do
    bits[i] = either(one:byte(12 + i), other:byte(12 + i))
  end
  return sub(time_in(one, 1) <= time_in(other, 1) and one or other, 1, 6)
    .. sub(time_in(one, 7) >= time_in(other, 7) and one or other, 7, 12) .. char(unpack(bits))
end

local function put_traits(record, traits)
  local key = block_prefix(record) .. Key.traits
  call('SETRANGE', key, int(record.number % record.scope.size * SIZE), traits)
  expire_natively(record.scope, key)
end

local function drop_traits(record)
  put_traits(record, ALL_BITS .. string.rep('\0', 12))
end

-- A record's stored traits, or nothing if they are unknown.
local function held_traits(record)
  local at = record.number % record.scope.size * SIZE
  local held = call('GETRANGE', block_prefix(record) .. Key.traits, int(at), int(at + SIZE - 1))
  return held ~= '' and held ~= string.rep('\0', SIZE) and held or nil
end

local function may_be_between(record, since, latest)
  local held = held_traits(record)
  return not held or time_in(held, 1) <= time_in(pack_time(latest), 1) and time_in(held, 7) >= time_in(pack_time(since), 1)
end

-- A record's traits widened to cover `said`, or false if they already do. Unknown traits stay unknown for a
-- shared record, since its own fields do not cover its other statements.
local function wider_traits(record, said)
  local held = held_traits(record)
  local known = held or not is_shared(record) and traits_of(record) or nil
  local wider = known and both(known, traits_of(said))
  return wider ~= held and wider
end

local function widen_traits(record, said)
  local wider = wider_traits(record, said)
  if wider then
    put_traits(record, wider)
    log_edit(record.scope, record.number, Edit.traits)
  end
end
