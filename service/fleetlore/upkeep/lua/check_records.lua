-- include: upkeep/lua/faults memory/facts/superseding
mend_if(mend)
local scope = open_scope(scope_id)
-- Until workers have indexed the space again, a record may have the terms of either analyzer.
local any_terms = tonumber(meta.analyzer or Const.ANALYZER) < Const.ANALYZER

local function check_entry(record, terms)
  -- A restatement only adds its terms.
  local found = has(record, Flag.restated) and missing_terms(record, record.spans, terms) == ''
  if fails(any_terms or found or is_posted(record, record.spans, terms), 'index') then
    repost(record, terms)
  end
  local order, member = scope.prefix .. Key.order, listing(record)
  if fails(call('ZSCORE', order, member), 'order') then
    call('ZADD', order, int(record.at), member)
  end
  local dated = record.occurred and call('ZSCORE', scope.prefix .. Key.dated, int(record.number))
  if fails((dated or not record.occurred) and (not record.expires or call('ZSCORE', scope.prefix .. Key.expiring, member)), 'times') then
    list_times(record)
  end
  if fails(not has(record, Flag.restated) or call('EXISTS', statements_of(record)) == 1, 'statements') then
    set_statements(record, { { author = record.author, labels = record.labels, body = '', at = record.at, skew = record.skew,
      occurred = record.occurred, expires = record.expires } })
  end
  if fails(not record.lapses or record.lapses == record.expires or call('ZSCORE', base .. Key.work, 'lapse ' .. record.id), 'unscheduled work') then
    list_times(record)
  end
  local looked_up = record.lookup == '' or is_past(scope) or look_up(scope, record.lookup)
  if fails(looked_up, 'lookup') then
    put(scope, Key.lookup, record.lookup, record.id)
  end
  if fails(scope.kind ~= Kind.earlier and scope.id ~= Const.UNDO or call('LPOS', history_key(record), record.id), 'history') then
    file_in_history(record)
  end
  if fails(not scope.restated or call('PTTL', folded_key(record.id)) ~= -1, 'verdict log') then
    bound_folded(folded_key(record.id))
  end
  if fails(stored_level(record) == level_of(entry_credit(record)), 'credit level') then
    set_level(record, entry_credit(record))
  end
  local verdicts = verdicts_in((ledger_of(record)))
  local newest = verdicts[#verdicts]
  if fails(not newest or call('ZSCORE', base .. Key.verdicts, log_member(record, newest)), 'verdict log') then
    log_verdicts(record, verdicts)
  end
end

local function check_contribution(record, entry, lent)
  fails(call('ZSCORE', base .. Key.facets .. group_of(entry), record.id), 'merge')
  for _, facet in ipairs(facets_of(record, lent)) do
    local spans = facet_spans(entry, facet)
    fails(spans, 'merge')
    if spans and fails(any_terms or is_posted(entry, spans, facet[2]), 'index') then
      repost_facets(record, entry, lent)
    end
  end
end

for _, indexed in ipairs(records) do
  local record = load(scope, indexed.number)
  local entry = visible(record)
  if entry and is_as_read(record, indexed) then
    if fails(call('HGET', base .. Key.ids, record.id) == place_of(record), 'id') then
      call('HSET', base .. Key.ids, record.id, place_of(record))
    end
    if fails(meta.migrating or held_traits(entry), 'traits') then
      rebuild_traits(entry)
    elseif fails(meta.migrating or not wider_traits(entry, record), 'traits') then
      widen_traits(entry, record)
    end
    if entry == record then
      check_entry(record, indexed.terms)
    else
      check_contribution(record, entry, indexed.lent)
    end
  end
end
return faults
