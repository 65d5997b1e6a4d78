-- Appends to, or replaces, one agent's learnings: all of the batch or none.
-- In: once (2), agent, replace (0 or 1), expected version or '', then for each: a draft (6), failed hygiene (0 or 1).
-- Out: count, version, how many are new, the positions to warn about, each entry's id.
-- include: once store
return each_write(function()
  local seen = replay()
  if seen then
    return seen
  end

  local scope, replace = open_scope('l' .. ARGV[3]), ARGV[4] == '1'
  local list, version = scope.prefix .. Key.list, scope.version or 0
  if ARGV[5] ~= '' and tonumber(ARGV[5]) ~= version then
    -- include: view
    return refuse('version', version, view_list(list))
  end

  local entries, by_lookup, ids, doubted, added = {}, {}, {}, {}, 0
  for i = 6, #ARGV, 7 do
    local new = draft(i)
    if not by_lookup[new.lookup] then
      new.old = look_up(scope, new.lookup)
      by_lookup[new.lookup], entries[#entries + 1] = new, new
      if new.old then
        new.id = new.old.id
      else
        added = added + 1
        if ARGV[i + 6] == '1' and meta.hygiene ~= '"off"' then
          doubted[#doubted + 1] = int(#ids)
        end
      end
    end
    ids[#ids + 1] = by_lookup[new.lookup].id
  end

  local cap = tonumber(meta.learnings_cap or Default.learnings_cap)
  local count = replace and #entries or scope.count + added
  if #doubted > 0 and meta.hygiene ~= '"warn"' then
    return refuse('hygiene', doubted)
  elseif count > cap and (replace or added > 0) then
    -- include: view
    return refuse('cap', version, view_list(list), cap, count)
  elseif over_quota(count - scope.count) then
    return refuse('quota')
  end

  if replace and added == 0 then
    allow_when_full()
  end
  local at = stamp()
  local before = replace and call('LRANGE', list, 0, -1)
  local changed = added > 0
  if replace then
    call('DEL', list)
  end
  for _, new in ipairs(entries) do
    if not new.old then
      add(scope, new, at or stamp())
      at = nil
    elseif replace and unfold(new.old).body ~= new.body then
      -- include: remove
      move(new.old, scope, new) -- the same rule, with its case or spacing mended
      changed = true
    end
    if replace or not new.old then
      call('RPUSH', list, new.id)
    end
  end
  if replace then
    -- include: erase
    for i, id in ipairs(before) do
      changed = changed or not entries[i] or entries[i].id ~= id
      local record = find(id)
      if not by_lookup[record.lookup] then
        erase(record, 'replaced')
      end
    end
  end
  if changed then
    set(scope, 'version', version + 1)
  end
  return done(format('%d %d %d %s ', count, scope.version or 0, added, table.concat(doubted, ',')) .. table.concat(ids, ','))
end)
