-- include: memory/spaces/settings fences
allow_when_full() -- shorter retention is one way to free memory
-- A job leaves the settings that were chosen after it was submitted.
local standing = {}
for i, setting in ipairs(settings) do
  local chosen_at = queued and tonumber(call('ZSCORE', base .. Key.fences, fences[i]) or 0)
  standing[#standing + 1] = not (queued and chosen_at > queued) and setting or nil
end
apply_settings(standing)
raise_fences(meta.restoring and {} or fences) -- a backup brings its own
note_change('policy')

local chosen = {}
for _, name in ipairs(policy_fields) do
  local value = meta[name] or meta.lists and call('HGET', base .. Key.lists, name)
  chosen[#chosen + 1] = value and format('"%s":', name) .. value or nil
end
return done('{' .. table.concat(chosen, ',') .. '}')
