-- include: memory/corrections/rewriting memory/erasure/forgetting
local record = find(id)
if not visible(record) or not in_reach(record.scope, reach) or record.scope.keeping then
  return refuse('missing')
end
record = change and to_rewrite(change.rewrite)
for _, each in ipairs(change and change.untagged or {}) do
  record = to_rewrite(each.rewrite) and record
end
if not record then
  return refuse('changed')
elseif own_only and not may_erase(record, actor) then
  return refuse('author')
end
local scope, new, revision, to_history = record.scope, change.rewrite.draft, change.revision, change.history_id
local part, is_reworded = revision and revision.parts[1], change.is_reworded
local twin = part and fact_for({ lookup = part.draft.lookup, labels = part.draft.labels }, part.variant)
  or not revision and is_reworded and twin_of(record, change.rewrite)
if twin and twin.id ~= record.id and is_reworded then
  return refuse('twin', twin.id)
elseif change.fails_hygiene and meta.hygiene ~= '"off"' and meta.hygiene ~= '"warn"' then
  return refuse('hygiene')
elseif over_quota(bit_of(part or to_history and call('LLEN', history_key(record)) < history_limit())) then
  return refuse('quota')
end
local time, kept = stamp() - skew, {}
for _, target in ipairs(change.trimmed) do
  local image = visible(find(target.id))
  if image and target.revision and (image.version or 0) == target.version then
    revise(image, target.revision)
  elseif image then
    erase(image, 'replaced')
  end
end
for _, aspect in ipairs(change.erased_aspects) do
  drop_images(record.id, aspect)
end
for _, image in ipairs(change.images) do
  image.draft.lookup = part and part.draft.id or image.draft.lookup
  kept[image.aspect] = keep_image(record, image, time)
end
for _, each in ipairs(change.untagged) do
  local contribution = find(each.rewrite.read.id)
  if each.image then
    keep_image(contribution, each.image, time)
  else
    drop_images(contribution.id, 'tags')
  end
  rewrite(contribution, each.rewrite, {})
end

-- An entry's contributions repeat its old text, so they are erased. Their credit passes to the entry if
-- `keep_credit` is set, and otherwise to their before-images.
local function erase_contributions()
  for _, each in ipairs(change.dropped) do
    local contribution = find(each.id)
    local image = each.image and keep_image(contribution, each.image, time)
    local credit, heir = whole_credit(contribution), keep_credit and record or image
    if heir then
      pass_folded(contribution, heir)
    end
    erase(contribution, 'replaced')
    if heir then
      put_credit(find(heir.id), unpack(credit))
    end
  end
end

-- Moves a keyed fact's old text to the key's history, with its statements and, unless `keep_credit` is set,
-- its credit. The new text keeps the id.
local function rewrite_keyed()
  new.id, new.at, new.skew, new.flags = record.id, record.at, record.skew, ''
  new.occurred, new.expires, new.asserted, new.edited, new.editor = record.occurred, change.expires, record.asserted, time, actor
  local earlier = supersede(record, time, actor, to_history)
  note_move(earlier) -- a search that has read it knows it by its old id
  place(scope, new)
  end_run(scope)
  count_records(1)
  if keep_credit then
    pass_credit(earlier, new)
  end
  trim_history(earlier)
end

if revision then
  if part and is_reworded then
    part.draft.edited, part.draft.editor = time, actor
  end
  revise(record, revision)
  new = part and part.draft or record
elseif to_history then
  rewrite_keyed()
else
  free_contributions(record, change.rewrite.freed)
  erase_contributions()
  record = unfold(find(record.id))
  if is_reworded and not keep_credit then
    leave_entry(record)
    pass_credit(record, kept.text)
  end
  new = rewrite(record, change.rewrite, is_reworded and { edited = time, editor = actor } or {})
end
raise_fences(change.fences)
note_erasure()
note('updated', new)
return done(format('%s %s %d', new.id, to_history and history_limit() > 0 and to_history or '', bit_of(change.fails_hygiene and meta.hygiene == '"warn"')))
