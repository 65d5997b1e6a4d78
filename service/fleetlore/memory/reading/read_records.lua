-- include: view
local function part(record)
  return { stored(record, true), whole_credit(record) }
end

local found, bytes = {}, 0
for i, id in ipairs(ids) do
  local record = find(id)
  local entry = visible(record)
  found[i] = false
  if entry and in_reach(entry.scope, reach) then
    local parts = {}
    if contributions > 0 then
      parts[1] = part(entry)
      for _, member in ipairs(has(entry, Flag.merged) and members(entry, contributions - 1) or {}) do
        parts[#parts + 1] = part(find(member))
      end
    end
    found[i], bytes = { view(entry), stored(record), parts }, bytes + size_of(entry) + size_of(record) + (record.weight or 0)
  end
  if bytes > 1000000 or i == 250 then
    break
  end
end
return found
