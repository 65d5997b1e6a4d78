-- include: memory/spaces/settings
allow_when_full() -- shorter retention is one way to free memory
apply_settings(settings)
note_change('policy')

local chosen = {}
for _, name in ipairs(policy_fields) do
  local value = meta[name] or meta.lists and call('HGET', base .. Key.lists, name)
  chosen[#chosen + 1] = value and format('"%s":', name) .. value or nil
end
return done('{' .. table.concat(chosen, ',') .. '}')
