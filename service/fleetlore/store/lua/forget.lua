-- Forgets records by id.
-- In: once (2), a new receipt id or '' for a dry run, the bound agent and user,
--     '@author' if only that author's records may go, then ids.
-- Out: the receipt (3), the positions of the missing ids.
-- include: once forget
local seen = replay()
if seen then
  return seen
end

local receipt, author = ARGV[3], ARGV[6]
local chosen, listed, missing, shared = {}, {}, {}, {}
for i = 7, #ARGV do
  local record = find(ARGV[i])
  if not visible(record) or not in_reach(record.scope, ARGV[4], ARGV[5]) then
    missing[#missing + 1] = int(i - 7)
  elseif author ~= '' and author ~= '@' .. record.author then
    return refuse('author', record.id)
  else
    chosen[#chosen + 1], listed[record.id] = record, true
    if author ~= '' and has(record, 'e') then
      shared[#shared + 1] = record.id
    end
  end
end

local erased = 0
if receipt == '' then
  for _, record in ipairs(chosen) do
    erased = erased + (author ~= '' and 1 or listed[record.entry] and 0 or 1 + member_count(record))
  end
  return format('+ %d 0 %s', erased, table.concat(missing, ','))
elseif #shared > 0 then
  return refuse('shared', shared)
end

allow_when_full()
stamp()
for _, record in ipairs(chosen) do
  erased = erased + forget(record.id, receipt)
end
return done(settle(receipt, erased, 0) .. ' ' .. table.concat(missing, ','))
