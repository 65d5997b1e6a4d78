-- Makes a write happen once. Each write's arguments begin with a `Once` of `memory/call.py`.
-- A write's reply is one line of ids and numbers, after '+' the first time and '=' on a replay.
-- include: replies changes
local key_digest, arguments_digest, once_key, checked

-- Holds a job back until it has been checked against the space's latest fence.
local function check_fences()
  return queued and tonumber(meta.fenced or 0) > checked and refuse('fenced', { meta.fenced, meta.phrase_lengths or '' })
end

local function replay_of(kept)
  local arguments, reply = kept:match('^(%S*) (.*)$')
  if arguments ~= arguments_digest then
    return refuse('idempotency')
  end
  -- A replay writes something too, so that WAIT also confirms the first attempt, which came before it.
  allow_when_full()
  call('HINCRBY', root, 'replays', 1)
  return '=' .. reply
end

local function replay()
  local kept = call('GET', once_key) or arguments_digest ~= '' and kept_reply(key_digest)
  return kept and replay_of(kept)
end

local function done_briefly(reply)
  call('SET', once_key, arguments_digest .. ' ' .. reply, 'EX', RETRY_SECONDS)
  return '+' .. reply
end

local function done(reply)
  if arguments_digest == '' then
    return done_briefly(reply)
  end
  keep_reply(key_digest, arguments_digest .. ' ' .. reply)
  return '+' .. reply
end

-- Runs `write` for each of a group of writes, and gives their replies.
local function each_write(ends_a_restore, write)
  local count, replies = arg_number(), {}
  local function write_all()
    for i = 1, count do
      key_digest, arguments_digest, actor = arg_text(), arg_text(), arg_text()
      local submitted, passed = arg_text():match('(%d*) ?(%d*)')
      queued, checked = tonumber(submitted), tonumber(passed)
      once_key = home .. Key.once .. key_digest
      replies[i] = (meta.restoring or is_being_replaced()) and not ends_a_restore and refuse('restoring') or write()
    end
    return replies
  end
  if count == 1 then
    return write_all()
  end

  -- `allow_when_full` is turned off in a group, or one write would let all the others into a full Redis. If
  -- Redis refuses the group, each write is sent again alone.
  allow_when_full, unsaved = function() end, {}
  local ok, result = pcall(write_all)
  for thing, save in pairs(unsaved) do -- even after a fault, or the next write would reuse a number
    save(thing)
  end
  return ok and result or error(result, 0)
end
