-- Stores a fact.
-- In: once (2), a draft (6). Out: id, status, the id that it superseded.
-- include: once store
local seen = replay()
if seen then
  return seen
end

local facts, new = open_scope('f'), draft(3)
local old = look_up(facts, new.lookup)

if old and unfold(old).body == new.body then
  local added, terms = {}, {}
  for _, pair in ipairs(tag_terms(new.tags, new.terms)) do
    if not ('\t' .. old.tags .. '\t'):find('\t' .. pair[1] .. '\t', 1, true) then
      added[#added + 1], terms[#terms + 1] = pair[1], pair[2]
    end
  end
  if #added + #tag_terms(old.tags, '') > 64 then
    return refuse('tags')
  end
  stamp()
  if #added > 0 then
    old.tags = old.tags .. (old.tags == '' and '' or '\t') .. table.concat(added, '\t')
    old.spans = old.spans .. post(old, table.concat(terms))
    save(old)
  end
  return done(old.id .. ' already_known ')
end

local history, limit = base .. Key.history .. new.lookup, tonumber(meta.history_limit or Default.history_limit)
if over_quota(old and call('LLEN', history) >= limit and 0 or 1) then
  return refuse('quota')
end
add(facts, new, stamp())
if not old then
  return done(new.id .. ' added ')
end

-- include: erase
leave_signpost(old)
move(old, open_scope('e'), { lookup = old.lookup, tags = old.tags, body = old.body, terms = '' })
for _ = 1, call('LPUSH', history, old.id) - limit do
  erase(find(call('LINDEX', history, -1)), 'retention')
end
return done(new.id .. ' updated ' .. old.id)
