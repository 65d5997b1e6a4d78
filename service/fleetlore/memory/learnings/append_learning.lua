-- include: memory/learnings/list memory/learnings/replaced memory/learnings/rewordings memory/corrections/images fences
local scope = open_scope(scope_id)
local list, version = scope.prefix .. Key.list, scope.version or 0
if expected_version and expected_version ~= version then
  return refuse('version', { held(scope), 0 })
elseif #rules > 0 and is_unknown_team(scope) then
  return refuse('team')
end

local is_curated = replace or curated_at == version
local entries, by_lookup, ids, doubted, bequests, added = {}, {}, {}, {}, {}, 0
for i, rule in ipairs(rules) do
  local new = rule.draft
  if not by_lookup[new.lookup] then
    new.old = look_up(scope, new.lookup)
    by_lookup[new.lookup], entries[#entries + 1] = new, new
    if new.old then
      new.id = new.old.id
    elseif not is_curated and may_reword(scope, new.terms) then
      return refuse('curate')
    else
      added = added + 1
      if rule.fails_hygiene and meta.hygiene ~= '"off"' then
        doubted[#doubted + 1] = int(i - 1)
      end
    end
  end
  ids[i] = by_lookup[new.lookup].id
  for _, id in ipairs(rule.merged_from) do
    local source = find(id)
    if not (is_listed(source) and source.scope == scope) then
      return refuse('merged_from', id)
    end
    bequests[#bequests + 1] = id ~= ids[i] and { heir = ids[i], source = source, credit = whole_credit(source) } or nil
  end
end

-- A replacement leaves the rules that were added after it was submitted.
for _, id in ipairs(replace and queued and call('LRANGE', list, 0, -1) or {}) do
  local rule = find(id)
  if asserted(rule) > queued and not by_lookup[rule.lookup] then
    by_lookup[rule.lookup] = { id = id, old = rule, body = unfold(rule).body }
    entries[#entries + 1] = by_lookup[rule.lookup]
  end
end

local count, evicted, evicted_ids = replace and #entries or scope.count + added, {}, {}
for _, id in ipairs(added > 0 and evictable or {}) do
  local rule = count > learnings_cap() and find(id)
  if rule and rule.scope == scope and not by_lookup[rule.lookup] and not has(rule, Flag.pinned) then
    rule.position = call('LPOS', list, id) + 1
    evicted[#evicted + 1], evicted_ids[#evicted + 1], count = rule, id, count - 1
  end
end
if #doubted > 0 and meta.hygiene ~= '"warn"' then
  return refuse('hygiene', doubted)
elseif count > learnings_cap() and added > 0 and not is_curated and meta.on_cap == '"evict"' then
  return refuse('curate')
elseif count > learnings_cap() and (replace or added > 0) then
  return refuse('cap', { held(scope), count })
elseif over_quota(count - scope.count) then
  return refuse('quota')
end

if replace and added == 0 then
  allow_when_full()
end
local at = stamp()
local before = replace and call('LRANGE', list, 0, -1) or {}
local changed = added > 0
if replace then
  call('DEL', list)
  raise_fences({ replace })
end
for _, new in ipairs(entries) do
  if not new.old then
    add(scope, new, at or stamp())
    at = nil
  elseif replace and unfold(new.old).body ~= new.body then
    move(new.old, scope, new) -- the same rule, with its case or spacing mended
    note('updated', new)
    changed = true
  elseif not replace then
    second(new.old, new.author)
  end
  if replace or not new.old then
    call('RPUSH', list, new.id)
  end
end
for _, bequest in ipairs(bequests) do
  if by_lookup[bequest.source.lookup] then -- it stays in the list, and its credit must not count twice
    local rule = find(bequest.source.id)
    local image = actor ~= '' and bequest.credit[1] ~= '' and keep_bare_image(rule, 'credit', meta.clock - skew, { heirs = bequest.heir })
    drop_credit(rule)
    if image then
      put_credit(image, unpack(bequest.credit))
    end
  end
end
local dropped, heirs = {}, {}
for _, bequest in ipairs(bequests) do
  local source = bequest.source.id
  put_credit(find(bequest.heir), unpack(bequest.credit))
  heirs[source] = heirs[source] and heirs[source] .. ',' .. bequest.heir or bequest.heir
end
for i, id in ipairs(before) do
  changed = changed or not entries[i] or entries[i].id ~= id
  local record = find(id)
  if not by_lookup[record.lookup] then
    dropped[#dropped + 1], record.position, record.heirs = record, i, heirs[id]
  end
end
for _, rule in ipairs(evicted) do
  call('LREM', list, 1, rule.id)
  dropped[#dropped + 1] = rule
end
if #dropped > 0 then
  put_by(dropped, meta.clock - skew)
end
if changed then
  raise_version(scope)
end
return done(format('%d %d %d %s ', count, scope.version or 0, added, table.concat(doubted, ',')) .. table.concat(ids, ',') .. ' ' .. table.concat(evicted_ids, ','))
