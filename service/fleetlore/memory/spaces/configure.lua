<<<<<<< HEAD
-- include: memory/spaces/settings
allow_when_full() -- shorter retention is one way to free memory
apply_settings(settings)
=======
-- include: vectors fences
-- Until that is done, queries are read in the earlier languages too.
local function index_again()
  local before, earlier = meta.languages or Const.LANGUAGES, meta.earlier_languages or ''
  call('HSET', root, 'analyzer', 0, 'earlier_languages', earlier:find(before, 1, true) and earlier or earlier .. ' ' .. before)
  if tonumber(meta.steps or 0) == Const.STEPS then
    call('HSET', root, 'migrating', '', 'migrated', 0)
  end
  schedule('migrate')
end

allow_when_full() -- shorter retention is one way to free memory
local at = stamp()
-- A job leaves the settings that were chosen after it was submitted.
local standing = {}
for i, setting in ipairs(settings) do
  local chosen_at = queued and tonumber(call('ZSCORE', base .. Key.fences, fences[i]) or 0)
  standing[#standing + 1] = not (queued and chosen_at > queued) and setting or nil
end
raise_fences(meta.restoring and {} or fences) -- a backup brings its own
for _, setting in ipairs(standing) do
  local name, value = setting.name, setting.value
  if setting.names then
    call('HSET', base .. Key.lists, name, value, '=' .. name, setting.names)
    call('HSET', root, 'lists', int(at))
  else
    call('HSET', root, name, value)
  end
  if name == 'journal_retention_days' then
    local journal = open_scope(Kind.journal)
    set(journal, 'floor', cutoff(journal))
    if tonumber(value) > 0 then
      set(journal, 'ttl', math.ceil(value * Const.DAY))
    else
      unset(journal, 'ttl')
    end
    unset(journal, 'swept')
    schedule('expire ' .. journal.id)
  elseif name == 'idempotency_window_seconds' then
    schedule('free_replies')
  elseif name == 'languages' and value ~= (meta.languages or Const.LANGUAGES) and (meta.records or 0) + (meta.replaced or 0) > 0 then
    index_again()
  elseif name == 'run_retention_days' or name == 'run_limit' then
    schedule('expire_runs')
  elseif name == 'tombstone_limit' then
    call('LTRIM', base .. Key.tombstones, 0, int(value - 1))
  elseif name == 'change_limit' and value == '0' then
    call('UNLINK', base .. Key.changes)
  elseif name == 'change_limit' then
    call('XTRIM', base .. Key.changes, 'MAXLEN', value)
  elseif name == 'semantic' and value ~= (meta.semantic or 'false') then
    restart_embedding()
  end
  meta[name] = value
end
>>>>>>> jobs
note_change('policy')

local chosen = {}
for _, name in ipairs(policy_fields) do
  local value = meta[name] or meta.lists and call('HGET', base .. Key.lists, name)
  chosen[#chosen + 1] = value and format('"%s":', name) .. value or nil
end
return done('{' .. table.concat(chosen, ',') .. '}')
