-- Reads a scope's live records and contributions in write order, a page at a time.
-- In: scope, the first number, the number to stop before or ''.
-- Out: {where to go on, or -1 at the end; {number, record, ...}}.
-- include: records
local scope, number = open_scope(ARGV[1]), tonumber(ARGV[2])
local stop, block = math.min(scope.next, tonumber(ARGV[3]) or scope.next), math.huge
for _, live in ipairs(call('HKEYS', scope.prefix .. Key.blocks)) do
  if (live + 1) * scope.size > number then
    block = math.min(block, tonumber(live))
  end
end

local found, bytes = {}, 0
number = math.max(number, block * scope.size)
local last = math.min(stop, number + 256)
while number < last and bytes < 500000 do
  local record = load(scope, number)
  if visible(record) then
    found[#found + 1], found[#found + 2], bytes = number, record.blob, bytes + #record.blob
  end
  number = number + 1
end
return { number < stop and number or -1, found }
