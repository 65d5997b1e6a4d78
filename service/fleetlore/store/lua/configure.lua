-- Changes a space's policy.
-- In: once (2), the names of all policy fields, then each field to change and its value.
-- Out: the fields that have been set, as JSON.
-- include: once vectors
local seen = replay()
if seen then
  return seen
end

allow_when_full() -- shorter retention is one way to free memory
stamp()
for i = 4, #ARGV, 2 do
  call('HSET', root, ARGV[i], ARGV[i + 1])
  if ARGV[i] == 'journal_retention_days' then
    local journal = open_scope('j')
    set(journal, 'floor', cutoff(journal))
    if tonumber(ARGV[i + 1]) > 0 then
      set(journal, 'ttl', math.ceil(ARGV[i + 1] * Const.DAY))
    else
      unset(journal, 'ttl')
    end
    schedule('expire j')
  elseif ARGV[i] == 'tombstone_limit' then
    call('LTRIM', base .. Key.tombstones, 0, int(ARGV[i + 1] - 1))
  elseif ARGV[i] == 'semantic' and ARGV[i + 1] ~= (meta.semantic or 'false') then
    restart_embedding()
  end
  meta[ARGV[i]] = ARGV[i + 1]
end

local chosen = {}
for field in ARGV[3]:gmatch('%S+') do
  chosen[#chosen + 1] = meta[field] and format('"%s":', field) .. meta[field]
end
return done('{' .. table.concat(chosen, ',') .. '}')
