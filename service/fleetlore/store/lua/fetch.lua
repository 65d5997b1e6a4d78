-- Reads records by their place in the index.
-- In: epoch, earliest and latest time, then for each: scope, number.
-- Out: for each, its view; 0 if it is hidden or out of range; 1 if it has left that place.
--      Where a key has just had a new value, the view is that value's.
-- include: view
local found, since, latest = {}, tonumber(ARGV[2]), tonumber(ARGV[3])

local function successor(i)
  local lookup = call('GET', format('%s%s%s:%s', root, Key.once, ARGV[i], ARGV[i + 1]))
  return lookup and look_up(open_scope(ARGV[i]), lookup)
end

for i = 4, #ARGV, 2 do
  local record = ARGV[1] == (meta.epoch or '0') and (load(open_scope(ARGV[i]), ARGV[i + 1]) or successor(i))
  local entry = visible(record)
  found[#found + 1] = entry and entry.at >= since and entry.at <= latest and view(entry) or record and 0 or 1
end
return found
