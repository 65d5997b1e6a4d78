-- A running job stays at the head of the queue, as in arq, so this reads past those of other workers.
local PAGE, LOOKAHEAD, MOST_BYTES, TRIES_SECONDS = 256, 8192, 256 * 1024, 88400
local call, queue = redis.call, KEYS[1]
local has_aborts, claimed, bytes = call('EXISTS', names.aborts) == 1, {}, 0

local function take(id, is_new)
  local is_aborted = has_aborts and call('ZSCORE', names.aborts, id)
  local payload, tries = unpack(call('MGET', names.payload .. id, names.tries .. id))
  tries = tonumber((tries or ''):match('^%d%d?%d?') or 0) -- whatever the key holds
  if is_new then
    tries = tries + 1
    call('SET', names.claim .. id, token, 'PX', lasting)
    call('SET', names.tries .. id, tries, 'EX', TRIES_SECONDS)
  end
  local state = is_aborted and 'aborted' or 'ready'
  if not payload then
    state = call('EXISTS', names.payload .. id) == 1 and 'mistyped' or 'expired'
  end
  claimed[#claimed + 1], bytes = { id, tries, state, payload or '' }, bytes + #(payload or '')
end

-- arq's `Job.abort` gives a deferred job the score 1, and marks it only with its next command.
-- arq gives every payload an expiry.
for _, id in ipairs(call('ZRANGEBYSCORE', queue, 1, 1, 'LIMIT', 0, PAGE)) do
  if call('PTTL', names.payload .. id) > 0 and not call('ZSCORE', names.aborts, id) then
    call('ZADD', queue, string.format('%d', now + 2000), id)
  end
end

for first = 0, LOOKAHEAD - 1, PAGE do
  local ids, claims = call('ZRANGEBYSCORE', queue, '-inf', string.format('%d', now), 'LIMIT', first, PAGE), {}
  for i, id in ipairs(ids) do
    claims[i] = names.claim .. id
  end
  for i, holder in ipairs(#ids > 0 and call('MGET', unpack(claims)) or {}) do
    if not holder or holder == token then
      take(ids[i], not holder)
      if #claimed == most or bytes >= MOST_BYTES then
        return claimed
      end
    end
  end
  if #ids < PAGE then
    break
  end
end
return claimed
