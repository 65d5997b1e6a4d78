-- Forgets what one page of a search found, and moves its cursor.
-- In: receipt, the cursor that the page was read at, the next cursor or 'end', then ids.
-- Out: {search, before, cursor}, or nothing once the search is over. Entries that hold others'
--      contributions are refused as 'shared'. With a receipt alone, it only reads.
-- include: forget
local receipt, key = ARGV[1], base .. Key.search .. ARGV[1]
allow_when_full()
if ARGV[2] == call('HGET', key, 'cursor') then
  local shared = {}
  for i = 4, #ARGV do
    local record = find(ARGV[i])
    if visible(record) and has(record, 'e') then
      shared[#shared + 1] = record.id
    end
  end
  if #shared > 0 then
    return refuse('shared', shared)
  end
  local erased = 0
  for i = 4, #ARGV do
    erased = erased + forget(ARGV[i], receipt)
  end
  if ARGV[3] == 'end' then
    call('DEL', key)
  else
    call('HSET', key, 'cursor', ARGV[3])
  end
  settle(receipt, erased, ARGV[3] == 'end' and -1 or 0)
end

local state = call('HMGET', key, 'search', 'before', 'cursor')
if state[1] then
  return state
end
finish('forget ' .. receipt)
return {}
