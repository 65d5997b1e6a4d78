-- What a reader gets for a record: `View` in `store/records.py`.
-- include: contributions
local function view(record, with_statements)
  local merged = has(record, Flag.merged)
    and {
      member_count(record), last_seen(record), last_written(record) - skew,
      band(record, 't', 256), band(record, 'a', 256), band(record, 'w', 32),
    }
  return { stored(record, not with_statements), entry_credit(record), record.scope.ttl or 0, bit_of(is_pending(record)), merged }
end

local function view_list(key, with_statements)
  local views = {}
  for _, id in ipairs(call('LRANGE', key, 0, -1)) do
    local record = visible(find(id))
    views[#views + 1] = record and view(record, with_statements)
  end
  return views
end
