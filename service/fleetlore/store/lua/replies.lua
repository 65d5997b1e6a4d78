-- The replies kept for idempotency keys. One hash has each with its time, and a list has their order. They
-- are not expiring keys, because a shorter window or a drop_space must be able to free them early.
-- include: work
local RETRY_SECONDS = 60

local function reply_window()
  return tonumber(meta.idempotency_window_seconds or Default.idempotency_window_seconds)
end

-- When a reply expires. One made before a drop_space stays only long enough for retries under way.
local function kept_until(at)
  return at + (at < tonumber(meta.dropped or 0) and meta.dropped_window or reply_window()) * Const.SECOND
end

-- The reply, and when it was made.
local function kept_reply(key)
  local at, reply = (call('HGET', root .. Key.replies, key) or ''):match('^(%d+) (.*)$')
  return at and kept_until(tonumber(at)) > now and reply, at
end

-- Frees up to `most` replies. Gives when the next is due, if any is left.
local function free_replies(most)
  local order, freed, due = root .. Key.reply_order, 0, nil
  for _, item in ipairs(call('LRANGE', order, 0, most)) do
    local at, key = item:match('^(%d+) (.*)$')
    due = kept_until(tonumber(at))
    if due > now or freed == most then
      break
    elseif select(2, kept_reply(key)) == at then
      call('HDEL', root .. Key.replies, key)
    end
    freed, due = freed + 1, nil
  end
  call('LTRIM', order, freed, -1)
  return due
end

local function keep_reply(key, reply)
  local at = int(now) .. ' '
  call('HSET', root .. Key.replies, key, at .. reply)
  local count = call('RPUSH', root .. Key.reply_order, at .. key)
  if count == 1 then
    schedule('free_replies', kept_until(now))
  elseif count % 32 == 0 then
    free_replies(64) -- so that they stay bounded with no worker
  end
end
