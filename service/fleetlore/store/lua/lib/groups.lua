-- Merged journal entries. Each contribution stays a record of its own, and lends the entry its facets:
-- its tags ('t'), its author ('a') and, if that adds something, its wording ('w').
-- The group hash counts each facet's lenders and holds its spans. The facets set keeps their order,
-- in three bands below zero, and above zero the contributions' ids by time.
-- include: remove
local BAND = { t = -3e15, a = -2e15, w = -1e15 }

local function facets_of(record, tag_hashes, wording_terms)
  local facets = {}
  for _, pair in ipairs(tag_terms(unfold(record).tags, tag_hashes)) do
    facets[#facets + 1] = { 't' .. pair[1], pair[2] }
  end
  if record.author ~= '' then
    facets[#facets + 1] = { 'a' .. record.author, '' }
  end
  if has(record, 'w') then
    facets[#facets + 1] = { 'w' .. record.body, wording_terms }
  end
  return facets
end

local function members(entry, most)
  return call('ZRANGEBYSCORE', base .. Key.facets .. entry.id, 0, '+inf', 'LIMIT', 0, most)
end

local function member_count(entry)
  return has(entry, 'e') and call('ZCOUNT', base .. Key.facets .. entry.id, 0, '+inf') or 0
end

-- Folds `record` into `entry`. `wording_terms` is false where its wording adds nothing.
local function attach(record, entry, tag_hashes, wording_terms)
  local group, order = base .. Key.group .. entry.id, base .. Key.facets .. entry.id
  local own = own_credit(record)
  local credit = pool(entry_credit(entry), own, 1)
  unlist(record)
  unpost(record, unfold(record).spans)
  record.entry, record.spans, record.flags = entry.id, '', wording_terms and 'w' or ''
  save(record)
  if not has(entry, 'e') then
    entry.flags = entry.flags .. 'e'
    save(entry)
  end
  for i, facet in ipairs(facets_of(record, tag_hashes, wording_terms)) do
    if call('HINCRBY', group, '#' .. facet[1], 1) == 1 then
      call('HSET', group, '=' .. facet[1], post(entry, facet[2]))
      call('ZADD', order, int(BAND[facet[1]:sub(1, 1)] + record.number * 100 + i), ':' .. facet[1])
    end
  end
  call('ZADD', order, int(record.at), record.id)
  call('HSET', group, 'credit', credit)
  if own ~= '' then
    set_level(record, '')
    set_level(entry, credit)
    cite_on(entry, call('HGET', entry.scope.prefix .. Key.warrants, record.id .. '#'))
  end
end

-- Takes back from `entry` all that `record` lent it.
local function detach(record, entry)
  local group, order = base .. Key.group .. entry.id, base .. Key.facets .. entry.id
  for _, facet in ipairs(facets_of(record, '', '')) do
    if call('HINCRBY', group, '#' .. facet[1], -1) <= 0 then
      unpost(entry, call('HGET', group, '=' .. facet[1]) or '')
      call('HDEL', group, '#' .. facet[1], '=' .. facet[1])
      call('ZREM', order, ':' .. facet[1])
    end
  end
  local own = own_credit(record)
  if own ~= '' then
    local credit = pool(entry_credit(entry), own, -1)
    call('HSET', group, 'credit', credit)
    set_level(entry, credit)
  end
  call('ZREM', order, record.id)
  if member_count(entry) == 0 then
    call('UNLINK', group, order)
    entry.flags = entry.flags:gsub('e', '')
    save(entry)
  end
  record.entry, record.flags = '', ''
end
