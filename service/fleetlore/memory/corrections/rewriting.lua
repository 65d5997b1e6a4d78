-- Gives a record other words or labels, for a correction or for its rollback.
-- include: memory/corrections/images memory/facts/superseding

-- The record of a `Rewrite`, if it is as it was read.
local function to_rewrite(change)
  local record = if_unchanged(change.read)
  return record and member_count(record) == change.contributions and record
end

-- Another live record that says what the rewrite would.
local function twin_of(record, change)
  local new, twin = change.draft, nil
  if change.is_found_by_words then
    twin = fact_for(new, change.variant, record.id)
  elseif new.lookup ~= record.lookup and not is_past(record.scope) then
    twin = look_up(record.scope, new.lookup)
  end
  return twin and twin.id ~= record.id and twin
end

-- Makes workers read the journal again, since the merges that they planned may now be wrong.
local function revise_journal(journal)
  set(journal, 'revision', (journal.revision or 0) + 1)
  call('UNLINK', journal.prefix .. Key.list)
end

local function free_contributions(entry, freed)
  for _, each in ipairs(freed) do
    local contribution = find(each.id)
    if visible(contribution) and contribution.entry == group_of(entry) then
      set_free(contribution, entry, each.terms)
      await_merging(contribution)
    end
  end
end

-- Takes a contribution out of its entry, so that a change to it leaves the others' entry alone. The caller
-- must then move the record.
local function leave_entry(record)
  if record.entry ~= '' then
    put_verdicts(record, record, detach(record, entry_of(record)))
    find_free_time(record)
  end
end

-- A contribution whose tags alone change stays in its entry, which takes the new tags.
local function retag_contribution(record, new, lent)
  local entry, before = entry_of(record), facets_of(record, {})
  record.labels, record.length = new.labels, length_in(new.terms)
  save(record)
  lend_facets(record, entry, lent)
  take_facets(entry, before)
end

-- New words move the record to a new number, with any `changes` to its fields. Gives the record as it now is.
local function rewrite(record, change, changes)
  local scope, new = record.scope, change.draft
  new.lookup = twin_of(record, change) and '' or new.lookup
  if change.lent then
    retag_contribution(record, new, change.lent)
    new = record
  elseif new.body ~= record.body or record.entry ~= '' then
    leave_entry(record)
    local was_pending = is_pending(record)
    changes.flags = (has(record, Flag.restated) and Flag.restated or '') .. (has(record, Flag.pinned) and Flag.pinned or '')
    move(record, scope, new, changes)
    end_run(scope)
    if was_pending then
      await_merging(new)
      revise_journal(scope)
    end
  else
    if change.is_found_by_words then
      set_lookup(record, new.lookup)
    end
    for name, value in pairs(changes) do
      record[name] = value or nil
    end
    record.labels = new.labels
    repost(record, new.terms)
    new = record
    if scope.kind == Kind.journal then -- workers know an entry by its metadata too
      revise_journal(scope)
    end
  end
  set_statements(new, change.statements)
  if scope.kind == Kind.learning then
    raise_version(scope)
  end
  note_erasure()
  return new
end
