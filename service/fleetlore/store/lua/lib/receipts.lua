-- A receipt counts what an erasure hid, and the pieces of work that it still waits for.
-- include: space
local function settle(receipt, erased, pending)
  local key = base .. Key.receipt .. receipt
  erased = call('HINCRBY', key, 'erased', int(erased))
  pending = call('HINCRBY', key, 'pending', int(pending))
  if pending == 0 then
    call('EXPIRE', key, 30 * 86400)
  else
    call('PERSIST', key)
  end
  return format('%s %d %d', receipt, erased, pending)
end

-- "id erased pending", or nothing if it is unknown.
local function read_receipt(receipt)
  local counts = call('HMGET', base .. Key.receipt .. receipt, 'erased', 'pending')
  return counts[1] and format('%s %s %s', receipt, counts[1], counts[2])
end
