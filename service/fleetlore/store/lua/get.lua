-- Reads records by id.
-- In: the bound agent and user, how many contributions to give, then ids.
-- Out: for each, 0 or {view, {number, record, credit, warrants}, ...}: first the record that the id
--      itself names, then the entry's own contribution and the others.
-- include: view
local function part(record)
  return { record.number, record.blob, own_credit(record), call('HGET', record.scope.prefix .. Key.warrants, record.id) or '' }
end

local found = {}
for i = 4, #ARGV do
  local record = find(ARGV[i])
  local entry = visible(record)
  found[i - 3] = 0
  if entry and in_reach(entry.scope, ARGV[1], ARGV[2]) then
    local parts = { view(entry), part(record) }
    if ARGV[3] ~= '0' then
      parts[3] = part(entry)
      for _, id in ipairs(has(entry, 'e') and members(entry, ARGV[3] - 1) or {}) do
        parts[#parts + 1] = part(find(id))
      end
    end
    found[i - 3] = parts
  end
end
return found
