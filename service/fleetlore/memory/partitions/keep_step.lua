-- include: memory/partitions/lifecycle memory/facts/superseding
local scope, facts = find_partition(name), open_scope(Kind.fact)
allow_when_full()
if not (scope and scope.keeping) then
  finish('keep ' .. name)
  return { 0, {} }
end

local function keep(record, new, variant)
  local known = fact_for(new, variant)
  new.author, new.alias, new.at, new.skew = record.author, record.id, record.at, record.skew
  new.occurred, new.asserted = record.occurred, record.asserted
  if known and may_restate(known, new) then
    put_credit(known, unpack(whole_credit(record)))
    pass_folded(record, known)
    erase_images(record.id)
    unlist(record)
    call('HDEL', base .. Key.ids, record.id)
    count_records(-1)
    clear(record)
    restate(known, new)
  else
    if known then
      retire(known)
    end
    new.labels = unfold(record).labels
    move(record, facts, new)
    end_run(facts)
    note('kept', new, new.author)
  end
end

local list, found, bytes = scope.prefix .. Key.list, {}, 0
for _, each in ipairs(kept) do
  local record = visible(find(each.fact.id))
  if record and record.scope == scope and ledger_work < 2000 then
    keep(record, each.fact, each.variant)
  end
end
for _, id in ipairs(call('LRANGE', list, 0, 63)) do
  local record = visible(find(id))
  if not (record and record.scope == scope) then
    call('LREM', list, 1, id)
  elseif #found < 32 and bytes < 8192 then
    found[#found + 1], bytes = stored(record), bytes + size_of(record)
  end
end
if call('LLEN', list) == 0 then
  unset(scope, 'keeping')
  update_receipt(scope.receipt, close_partition(scope, scope.receipt), 0)
  finish('keep ' .. name)
end
return { bit_of(scope.keeping), found }
