-- Stops merges into an entry whose own contribution is being forgotten.
-- In: the entry's id. Out: {number, record, ...} for some of the contributions that it still holds.
-- include: groups
local entry, found, bytes = find(ARGV[1]), {}, 0
if not entry or visible(entry) ~= entry then
  return found
end
allow_when_full()
if not has(entry, 's') then
  entry.flags = entry.flags .. 's'
  save(entry)
end
for _, id in ipairs(members(entry, 32)) do
  local record = find(id)
  if bytes < 65536 then
    found[#found + 1], found[#found + 2], bytes = record.number, record.blob, bytes + #record.blob
  end
end
return found
