-- A receipt counts what an erasure hid, and the pieces of work that it still waits for.
-- include: scopes
local function receipt_key(receipt)
  return home .. Key.receipt .. receipt
end

local function erasures_so_far()
  return call('GET', shard() .. Key.erasures) or 0
end

-- Gives "id erased pending". `pending` is -1 if the work is done, but the private Redis has yet to rewrite
-- the files that hold the erased text.
local function progress(receipt, erased, pending, erasures)
  local scrubbed = call('GET', shard() .. Key.scrubbed)
  local on_disk = scrubbed and tonumber(erasures or 0) > tonumber(scrubbed)
  return format('%s %d %d', receipt, erased, tonumber(pending) == 0 and on_disk and -1 or pending)
end

local function update_receipt(receipt, erased, pending)
  local key, erasures = receipt_key(receipt), erasures_so_far()
  erased = call('HINCRBY', key, 'erased', int(erased))
  pending = call('HINCRBY', key, 'pending', int(pending))
  call('HSET', key, 'epoch', meta.epoch or '0', 'erasures', erasures)
  call('PEXPIRE', key, int(pending == 0 and math.max(closed_for() / 1000, 60000) or 366 * Const.DAY / 1000))
  return progress(receipt, erased, pending, erasures)
end

-- Gives nothing for an unknown receipt. After a drop_space, an unfinished erasure ends when the drop does.
local function read_receipt(receipt)
  local erased, pending, epoch, erasures = unpack(call('HMGET', receipt_key(receipt), 'erased', 'pending', 'epoch', 'erasures'))
  if erased and pending ~= '0' and epoch ~= (meta.epoch or '0') then
    pending = meta.dropping and tonumber(epoch) >= tonumber(meta.dropping) and '1' or '0'
    erasures = erasures_so_far()
  end
  return erased and progress(receipt, erased, pending, erasures)
end

-- Adds an id to one of a receipt's lists, of up to 1,000. Says whether it was not there.
local function list_once(key, list, id)
  local ids = call('HGET', key, list) or ','
  local is_new = not ids:find(',' .. id .. ',', 1, true)
  if is_new and call('HINCRBY', key, '#' .. list, 1) <= 1000 then
    call('HSET', key, list, ids .. id .. ',')
  end
  return is_new
end

-- A rollback's receipt has more counts, the ids that it touched, and those of what it could not restore.
-- A record that is restored in several ways counts once. Any other receipt is left alone.
local function note_undone(receipt, id, counter, count)
  local key = receipt_key(receipt)
  if call('HEXISTS', key, 'ids') == 0 or counter == 'restored' and not list_once(key, 'back', id) then
    return
  end
  call('HINCRBY', key, counter, count)
  list_once(key, 'ids', id)
  if counter == 'not_restorable' and count > 0 then
    list_once(key, 'lost', id)
  end
end
