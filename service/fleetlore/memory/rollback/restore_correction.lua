-- include: memory/corrections/rewriting
local record = restoration and to_rewrite(restoration.rewrite)
if restoration and not record then
  return 0
end
for _, read in ipairs(used) do
  if not if_unchanged(read) then
    return 0
  end
end
local last = used[1] and call('LINDEX', history_key(find(used[1].id)), -1)
if last and find(last).ended > latest then
  return 0
end
allow_when_full()
stamp()

local function note_restored(restored)
  if restored.scope.kind == Kind.replaced then
    return note_undone(receipt, live_id(restored.id), 'restored', 1)
  end
  note('restored', restored)
  note_undone(receipt, restored.id, 'restored', 1)
end

local function return_to_journal(image, new)
  local free = { scope = open_scope(Kind.journal), at = image.at }
  find_free_time(free)
  call('LREM', history_key(image), -1, image.id)
  move(image, free.scope, new, { id = new.id, at = free.at, ended = false, ender = false, expires = false })
  end_run(free.scope)
  count_replaced(-1)
  count_records(1)
  await_merging(new)
  note_restored(new)
end

if record then
  local text = restoration.text_image and find(restoration.text_image)
  free_contributions(record, restoration.rewrite.freed)
  record = rewrite(record, restoration.rewrite, text and { edited = text.edited or false, editor = text.editor or false } or {})
  note_move(record)
  note_restored(record)
  for _, part in ipairs(restoration.parts) do
    split_off(part)
  end
  for _, each in ipairs(restoration.following) do
    pass_image(find(each.image), each.fact)
  end
  for _, each in ipairs(restoration.contributions) do
    local image = visible(find(each.image))
    if image then
      return_to_journal(image, each.draft)
    end
  end
end
local pinned = pin and find(pin)
local rule = pinned and (find(pinned.lookup) or find(Const.REPLACED_ID .. pinned.lookup))
if rule then
  set_pin(rule, has(pinned, Flag.pinned))
  note_restored(rule)
end
for _, read in ipairs(used) do
  local image = find(read.id)
  if record and restoration.text_image and is_of(image, 'text') then
    pass_credit(image, record)
  end
  erase(image, 'replaced')
end
return 1
