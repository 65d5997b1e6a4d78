-- Makes a write happen once. ARGV[1] stands for its idempotency key and ARGV[2] for its arguments;
-- ARGV[2] is empty where the client made the key for its own retries.
-- A write's reply is one string of ids and numbers, after '+' the first time and '=' on a replay.
-- include: space
local once_key = root .. Key.once .. ARGV[1]

local function replay_of(kept)
  local arguments, reply = kept:match('^(%S*) (.*)$')
  if arguments ~= ARGV[2] then
    return refuse('idempotency')
  end
  -- A write of its own gives WAIT something to wait for, behind the first attempt.
  allow_when_full()
  call('HINCRBY', root, 'replays', 1)
  return '=' .. reply
end

local function replay()
  local kept = call('GET', once_key)
  return kept and replay_of(kept)
end

local function done(reply)
  local seconds = ARGV[2] == '' and '60' or meta.idempotency_window_seconds or Default.idempotency_window_seconds
  call('SET', once_key, ARGV[2] .. ' ' .. reply, 'EX', seconds)
  return '+' .. reply
end

-- Runs `write` for each of a group of writes, with ARGV as its own arguments, and gives their replies.
-- In: for each, the number of its arguments and then those.
local function each_write(write)
  local all, replies, i = ARGV, {}, 1
  local function write_all()
    while i <= #all do
      local last = i + all[i]
      ARGV = { unpack(all, i + 1, last) }
      once_key = root .. Key.once .. ARGV[1]
      replies[#replies + 1], i = write(), last + 1
    end
    return replies
  end
  if all[1] + 1 == #all then
    return write_all()
  end

  -- One write must not let the others into a full Redis. Refused together, they come again alone.
  allow_when_full, unsaved = function() end, {}
  local ok, result = pcall(write_all)
  for thing, save in pairs(unsaved) do -- even after a fault, or the next write would reuse a number
    save(thing)
  end
  return ok and result or error(result, 0)
end
