-- include: work
allow_when_full()
-- Another process may have taken this step already.
local is_next = meta.migrating == taken.cursor and tonumber(meta.steps or 0) == taken.steps
if is_next and tonumber(meta.epoch or 0) == taken.epoch and not check_conventions(taken.conventions) then
  if following ~= 'end' then
    call('HSET', root, 'migrating', following, 'migrated', int((meta.migrated or 0) + records))
  else
    local field = taken.steps < Const.STEPS and 'steps' or 'analyzer'
    meta[field] = field == 'steps' and taken.steps + 1 or Const.ANALYZER
    call('HSET', root, field, meta[field], 'migrating', '', 'migrated', 0)
  end
end
if not is_outdated() then
  call('HDEL', root, 'migrating', 'migrated', 'earlier_languages')
  finish('migrate')
end
