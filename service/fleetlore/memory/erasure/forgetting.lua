-- Erasing records that a caller chose.
-- include: memory/erasure/erase fences
local function may_erase(record, author)
  return not is_teams(record.scope) and has_stater(record, author)
end

-- Gives the number of records and contributions that went. A replaced learning was counted when it was replaced.
local function forget(id, receipt)
  local record = find(id)
  if not visible(record) then
    return 0
  end
  local count = 1 + member_count(record)
  erase(record, 'forgotten', receipt)
  if record.scope.kind == Kind.learning then
    raise_version(record.scope)
  elseif record.scope.kind == Kind.replaced then
    await_recount(open_scope(Kind.learning .. record.scope.id:sub(2)), receipt)
    return 0
  end
  return count
end

-- Records a search for what to erase. Its hash has the selection and the cursor. Merged entries that it finds
-- wait in the set `to_empty`, since their contributions must be freed first.
local function begin_search(receipt, search)
  call('HSET', base .. Key.search .. receipt, 'search', search, 'before', int(stamp()), 'cursor', '', 'actor', actor,
    'queued', int(queued or 2 ^ 53))
  call('HINCRBY', root, 'searching', 1)
  update_receipt(receipt, 0, 1)
  schedule('forget ' .. receipt)
end

-- An earlier forget may have hidden a record that this one would have found. The receipt waits until it is purged.
local function await_earlier_purges(receipt)
  if call('LLEN', base .. Key.to_purge) > 0 then
    await_purge('- 0', 'nothing', receipt)
  end
end
