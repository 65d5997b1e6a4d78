-- Reads records by their place in the index.
-- In: epoch, earliest and latest time, then for each: scope, number.
-- Out: for each, its view; 0 if it is hidden or out of range; 1 if it has left that place.
-- include: view
local found, since, latest = {}, tonumber(ARGV[2]), tonumber(ARGV[3])
for i = 4, #ARGV, 2 do
  local record = ARGV[1] == (meta.epoch or '0') and load(open_scope(ARGV[i]), ARGV[i + 1])
  local entry = visible(record)
  found[#found + 1] = entry and entry.at >= since and entry.at <= latest and view(entry) or record and 0 or 1
end
return found
