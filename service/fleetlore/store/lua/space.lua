-- The space that a script runs in. KEYS[1] is its root: a hash of its format, counters and policy.
-- `Key`, `Kind`, `Flag`, `Default` and `Const` values are filled in from Python when the script is loaded.
-- Times are whole microseconds. Lua has no rollback, so a script refuses before its first write.
local call, format = redis.call, string.format
-- A restore in place runs any script in the epoch that it is staging, by adding '@' and its id to the key.
local home, staged_by = KEYS[1]:match('^([^@]*)@?(.*)$')
local root = home

-- Concatenation would keep only 14 digits.
local function int(number)
  return format('%d', number)
end

-- In a reply, `false` is a null.
local function bit_of(holds)
  return holds and 1 or 0
end

local function refuse(reason, detail)
  return { '!', reason, detail }
end

local function fields(key)
  local flat, map = call('HGETALL', key), {}
  for i = 1, #flat, 2 do
    map[flat[i]] = flat[i + 1]
  end
  return map
end

-- One page of a hash or sorted set, as `Space.rows` reads it.
local function scan_rows(command, key, cursor, row, pattern, count)
  local page, rows = call(command, key, cursor, 'MATCH', pattern or '*', 'COUNT', count or 100), {}
  for i = 1, #page[2], 2 do
    rows[#rows + 1] = row(page[2][i], page[2][i + 1])
  end
  return { page[1], rows }
end

local meta = fields(root)

local function is_outdated()
  return tonumber(meta.steps or 0) < Const.STEPS or tonumber(meta.analyzer or Const.ANALYZER) < Const.ANALYZER
end

-- drop_space raises the epoch, which hides every key under the old one at once.
local base = root .. (meta.epoch or '0') .. ':'

-- The shard's prefix, and the space's name.
local function shard()
  local brace = root:find('}', 1, true)
  return root:sub(1, brace), home:sub(brace + 2, -2)
end

-- The space's time never goes back. After Redis's clock has, the space's stays ahead of it by `skew`.
local time, skew = call('TIME'), tonumber(meta.skew or 0)
local now = time[1] * Const.SECOND + time[2] + skew
if meta.clock and tonumber(meta.clock) > now then
  if meta.clock - now > 2 * Const.SECOND then
    local prefix, name = shard()
    redis.pcall('ZADD', prefix .. Key.due, 'XX', 'LT', int(now - skew), name)
    skew = skew + meta.clock - now
    redis.pcall('HSET', root, 'skew', int(skew))
  end
  now = tonumber(meta.clock)
end

-- A restore in place holds the space until the time in `replacing`, which it keeps putting off.
local function is_being_replaced()
  return meta.replacing and tonumber(meta.replacing) > now
end

-- From here on, the script runs in the staged epoch.
local function enter_staged()
  root, base = root .. Key.staged, root .. int((meta.epoch or 0) + 1) .. ':'
  meta = fields(root)
end

local function is_held_by(id)
  return is_being_replaced() and call('HGET', root .. Key.staged, 'backup') == id
end

if staged_by ~= '' then
  if not is_held_by(staged_by) then
    return refuse('ended')
  end
  enter_staged()
end

-- Saves the time once a script, even a read, has seen something expire, so that the thing stays expired if
-- Redis's clock steps back.
local function hold_time()
  if meta.clock and now - meta.clock > Const.SECOND / 10 then
    meta.clock = now
    redis.pcall('HSET', root, 'clock', int(now))
  end
end

-- Terms and times are worked out by the policy that the caller last saw: see `store/conventions.py`.
local function check_conventions(assumed)
  local present = (meta.languages or Const.LANGUAGES) .. ' ' .. (meta.timezone or Const.TIMEZONE)
  return assumed ~= present and refuse('conventions', present)
end

-- A group of writes saves its counters once, at the end. Until then, `unsaved[thing]` is how to save one.
local unsaved

local function save_soon(thing, save)
  if unsaved then
    unsaved[thing] = save
  else
    save(thing)
  end
end

local function save_root()
  call('HSET', root, 'clock', int(meta.clock), 'records', int(meta.records or 0))
end

-- Redis judges maxmemory at a script's first write. A script that stores calls `stamp` first, and is
-- refused whole when Redis is full. It gives a time that no other write in the space has.
local function stamp()
  if unsaved and unsaved[meta] then
    meta.clock = meta.clock + 1
    return meta.clock
  elseif not meta.clock then
    local prefix, name = shard()
    call('HSET', root, 'format', Const.FORMAT, 'steps', Const.STEPS, 'analyzer', Const.ANALYZER, 'born', int(now))
    call('SADD', prefix .. Key.spaces, name)
  end
  meta.clock = math.max(now, (meta.clock or 0) + 1)
  call('HSET', root, 'clock', int(meta.clock))
  if unsaved then
    unsaved[meta] = save_root
  end
  return meta.clock
end

-- A script that frees memory calls this first, and runs even when Redis is full.
local function allow_when_full()
  call('HDEL', root, '')
end

local function count_records(change)
  if unsaved and unsaved[meta] then
    meta.records = (meta.records or 0) + change
  else
    meta.records = call('HINCRBY', root, 'records', int(change))
  end
end

local function over_quota(added)
  local quota = meta.record_quota
  return quota and quota ~= '0' and added > 0 and (meta.records or 0) + added > tonumber(quota)
end
