-- include: memory/facts/superseding
allow_when_full()
for _, id in ipairs(ids) do
  local record = find(id)
  if is_listed(record) then
    if record.scope.kind == Kind.earlier and not record.ended then
      local position = call('LPOS', history_key(record), id) or 0
      record.ended = created(record)
      end_at_next(record, position > 0 and find(call('LINDEX', history_key(record), position - 1)) or find_fact(record.lookup))
    end
    if record.returner and record.away then
      record.away, record.returner = record.away:gsub('(%-%d+),$', '%1::' .. record.returner:gsub('%%', '%%%%') .. ','), nil
    end
    save(record)
    list_times(record)
  end
end
