-- A fence keeps a waiting job from undoing what happened after it was submitted: see `memory/fences.py`.
-- The space's `fences` has each one's time. Its root has `fenced`, which rises with each new one; `unfenced`,
-- up to when they have been dropped; and `phrase_lengths`, the numbers of words that they stand for.
-- include: changes
local KEPT_FOR, MOST = 7 * Const.DAY, 100000

local function set_root(field, value)
  meta[field] = value
  call('HSET', root, field, value)
end

-- Jobs that were submitted before this time can no longer be checked.
local function unfenced()
  return tonumber(call('EXISTS', base .. Key.fences) == 0 and meta.fenced or meta.unfenced or 0)
end

local function raise_fences(fences, time)
  local key, dropped = base .. Key.fences, unfenced()
  if #fences == 0 then
    return
  end
  time = time or queued or now - skew
  for _, fence in ipairs(fences) do
    call('ZADD', key, 'GT', int(time), fence)
    local length = fence:match('^%d+:')
    if length and not (':' .. (meta.phrase_lengths or '')):find(':' .. length, 1, true) then
      set_root('phrase_lengths', (meta.phrase_lengths or '') .. length)
    end
  end
  local excess = math.max(call('ZCOUNT', key, '-inf', int(now - skew - KEPT_FOR)), call('ZCARD', key) - MOST)
  local oldest = excess > 0 and call('ZPOPMIN', key, math.min(excess, #fences + 500)) or {}
  call('PEXPIRE', key, int(KEPT_FOR / 1000))
  set_root('unfenced', int(math.max(dropped, tonumber(oldest[#oldest] or 0))))
  set_root('fenced', int(math.max((meta.fenced or 0) + 1, now - skew, time)))
end
