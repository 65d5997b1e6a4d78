-- Reads a page of a scope's live records and contributions whole, in write order.
-- In: scope, the first number, the number to stop before or ''.
-- Out: {where to go on, or -1 at the end; the scope's next number; that of earlier values; the learnings' version
--       and, at the end, their order; {{number, record, credit, warrants, cited digests, pending}, ...}}.
-- include: credit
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
    local credit, warrants = own_credit(record), {}
    if credit ~= '' or scope.kind == 'j' then -- an entry also keeps what its contributions cited
      warrants = call('HMGET', scope.prefix .. Key.warrants, record.id, record.id .. '#')
    end
    local pending = scope.merging and call('ZSCORE', base .. Key.pending, record.id) and 1 or 0
    local row = { number, record.blob, credit, warrants[1] or '', warrants[2] or '', pending }
    found[#found + 1], bytes = row, bytes + #row[2] + #row[3] + #row[4] + #row[5]
  end
  number = number + 1
end
local order = number >= stop and call('LRANGE', scope.prefix .. Key.list, 0, -1) or {}
return { number < stop and number or -1, scope.next, open_scope('e').next, scope.version or 0, order, found }
