-- Claims a space's embedding for a job, notes what it has finished, and gives it the next records.
-- In: job, the claim's length in ms, how many records, the item that it finished or '', the number it reached.
-- Out: 0 if the job may end; 1 to call again; or {the model's probe, item, number reached, {number, record, ...}}.
-- include: vectors
local key, queue = base .. Key.embedding, base .. Key.unembedded
local state, on = fields(key), meta.semantic == 'true'
allow_when_full()
if not on and not state.walk then
  call('UNLINK', key, queue)
  finish('embed')
  return 0
elseif state.job and state.job ~= ARGV[1] and tonumber(state.claimed) > now then
  return 0
end
call('HSET', key, 'job', ARGV[1], 'claimed', int(now + ARGV[2] * 1000))
postpone('embed', now + ARGV[2] * 1000)

if state.walk then
  local page = call('ZRANGEBYLEX', base .. Key.scopes, state.walk, '+', 'LIMIT', 0, 100)
  for _, id in ipairs(page) do
    local scope = open_scope(id)
    call('UNLINK', scope.prefix .. Key.vectors)
    call('HDEL', scope.prefix .. Key.state, 'vectors', 'embedded', 'embedding')
    scope.embedding = nil
    if on then
      await_embedding({ scope = scope }, true)
    end
  end
  if #page > 0 then
    call('HSET', key, 'walk', '(' .. page[#page])
  else
    call('HDEL', key, 'walk')
  end
  return 1
end

local function advance(item, reached)
  local scope = not item:find(' ') and open_scope(item)
  if scope and scope.embedding and not is_closed(scope) then
    set(scope, 'embedded', reached)
    if reached < scope.next then
      return call('ZADD', queue, int(now), item) -- scopes take turns
    end
    unset(scope, 'embedding')
  end
  call('ZREM', queue, item)
end

if ARGV[4] ~= '' and state.job == ARGV[1] then
  advance(ARGV[4], tonumber(ARGV[5]))
end
local item = call('ZRANGE', queue, 0, 0)[1]
if not item then
  if call('HDEL', key, 'doubted') == 1 then
    return { state.probe or '', '', 0, {} }
  end
  call('HDEL', key, 'job', 'claimed')
  finish('embed')
  return 0
end

local id, only = item:match('^(%S+) ?(%d*)$')
local scope, found, bytes = open_scope(id), {}, 0
local number = tonumber(only) or scope.embedded or 0
local stop = only ~= '' and number + 1 or math.min(scope.next, number + 512)
while number < stop and #found < 2 * ARGV[3] and bytes < 500000 do
  local record = load(scope, number)
  if record and visible(record) == record then
    found[#found + 1], found[#found + 2], bytes = number, record.blob, bytes + #record.blob
  end
  number = number + 1
end
if #found == 0 then
  advance(item, number)
  return 1
end
return { state.probe or '', item, number, found }
