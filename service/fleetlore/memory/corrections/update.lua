-- include: memory/facts/superseding memory/erasure/forgetting
local MOST_CONTRIBUTIONS = 100
local record = find(id)
if not visible(record) or not in_reach(record.scope, reach) or record.scope.keeping then
  return refuse('missing')
elseif own_only and not may_erase(record, actor) then
  return refuse('author')
elseif not change or record.scope.id ~= change.scope or record.number ~= change.number
  or unfold(record).labels ~= change.labels or version_of(record) ~= change.version then
  return refuse('changed')
end
local scope, new, others = record.scope, change.draft, member_count(record)
local is_reworded, to_history = new.body ~= record.body, change.history_id
local twin = new.lookup ~= record.lookup and (scope.kind == Kind.fact and find_fact(new.lookup, change.exact) or look_up(scope, new.lookup))
if twin and twin.id ~= record.id then
  return refuse('twin', twin.id)
elseif change.fails_hygiene and meta.hygiene ~= '"off"' and meta.hygiene ~= '"warn"' then
  return refuse('hygiene')
elseif is_reworded and own_only and others > 0 and others ~= tonumber(call('HGET', base .. Key.merged .. group_of(record), '#a' .. actor)) then
  return refuse('shared')
elseif is_reworded and others > MOST_CONTRIBUTIONS then
  return refuse('contributions', MOST_CONTRIBUTIONS)
elseif to_history and over_quota(bit_of(call('LLEN', history_key(record)) < history_limit())) then
  return refuse('quota')
end
local time = stamp() - skew
local changes = is_reworded and { edited = time, editor = actor } or {}

-- An entry's other wordings go with its own. Their credit passes to it, if it is to keep its credit.
local function erase_contributions()
  for _, member in ipairs(members(record, others)) do
    local contribution = find(member)
    local credit = whole_credit(contribution)
    erase(contribution, 'replaced')
    record = find(record.id)
    if keep_credit then
      put_credit(record, unpack(credit))
    end
  end
end

-- Voids what workers know of the journal, and the merges that they have decided on.
local function revise_journal()
  set(scope, 'revision', (scope.revision or 0) + 1)
  call('UNLINK', scope.prefix .. Key.list)
end

local function rewrite()
  if record.entry ~= '' then -- its entry is not for its writer alone to change
    put_verdicts(record, record, detach(record, entry_of(record)))
    find_free_time(record)
  elseif others > 0 then
    erase_contributions()
  end
  if not keep_credit and is_reworded then
    drop_credit(record)
  end
  local was_pending = is_pending(record)
  changes.flags = has(record, Flag.restated) and Flag.restated or ''
  move(record, scope, new, changes)
  if was_pending then
    await_merging(new)
    revise_journal()
  end
end

-- The old text takes its statements along, and its credit unless that is kept.
local function rewrite_keyed()
  local credit, kept_id = keep_credit and whole_credit(record), record.id
  if keep_credit then
    drop_credit(record)
  end
  if has(record, Flag.restated) then
    call('RENAME', statements_of(record), statements_of({ id = to_history }))
  end
  local earlier = supersede(record, time, actor, to_history)
  note_move(earlier) -- a search that has read it knows it by its old id
  new.id, new.at, new.author, new.skew, new.flags = kept_id, record.at, record.author, record.skew, ''
  new.occurred, new.expires, new.edited, new.editor = record.occurred, record.expires, time, actor
  new.asserted = record.asserted
  place(scope, new)
  count_records(1)
  if credit then
    put_credit(new, unpack(credit))
  end
  trim_history(earlier)
end

local function relabel()
  record.labels = new.labels
  repost(record, new.terms)
  new = record
  if scope.kind == Kind.journal then -- workers know an entry by its metadata too
    revise_journal()
  end
end

if to_history then
  rewrite_keyed()
elseif is_reworded or record.entry ~= '' then
  rewrite()
else
  relabel()
end
if new ~= record then
  end_run(scope)
end
if #change.statements > 0 then
  drop_statements(new)
  call('HSET', statements_of(new), 'version', change.version)
  for _, said in ipairs(change.statements) do
    put_statement(new, said)
  end
end
if scope.kind == Kind.learning then
  raise_version(scope)
end
raise_fences(change.fences)
note_erasure()
note('updated', new)
return done(format('%s %s %d', new.id, to_history and history_limit() > 0 and to_history or '', bit_of(change.fails_hygiene and meta.hygiene == '"warn"')))
