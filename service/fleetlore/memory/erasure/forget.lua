-- include: memory/erasure/forgetting
local chosen, listed, missing, bytes, simple = {}, {}, {}, 0, true
for i, named in ipairs(records) do
  local record = find(named.id)
  if not visible(record) or not in_reach(record.scope, reach) then
    missing[#missing + 1] = int(i - 1)
  elseif own_only and not may_erase(record, author) then
    return refuse('author', named.id)
  elseif record.number ~= named.number then
    return refuse('changed')
  elseif not listed[record.id] then
    chosen[#chosen + 1], listed[record.id], bytes = record, true, bytes + size_of(record)
    simple = simple and not (own_only and (has(record, Flag.merged) or has(record, Flag.restated)))
  end
end

local erased = 0
missing = ' ' .. table.concat(missing, ',')
if not receipt then
  for _, record in ipairs(chosen) do
    local entry = visible(record)
    erased = erased + (record.scope.kind == Kind.replaced and 0 or own_only and 1 or entry ~= record and listed[entry.id] and 0 or 1 + member_count(record))
  end
  return format('+ %d 0', erased) .. missing
end

allow_when_full()
stamp()
raise_fences(fences)
if has_copies or not simple or #chosen > 100 or bytes > 500000 then
  begin_search(receipt, search)
  return done(read_receipt(receipt) .. missing)
end
for _, record in ipairs(chosen) do
  erased = erased + forget(record.id, receipt)
end
if missing ~= ' ' then
  await_earlier_purges(receipt)
end
return done(update_receipt(receipt, erased, 0) .. missing)
