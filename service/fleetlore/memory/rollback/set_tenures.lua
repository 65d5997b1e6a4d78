-- include: memory/corrections/rewriting
local present = find_fact(lookup)
if (present and present.id) ~= current then
  return 0
end
for _, value in ipairs(values) do
  if not if_unchanged(value.read) then
    return 0
  end
end
allow_when_full()
stamp()

-- Gives an earlier value another id.
local function rename(record, id)
  local renamed = copy_of(record)
  call('LREM', history_key(record), 1, record.id)
  move(record, record.scope, renamed, { id = id })
  file_in_history(renamed)
  return renamed
end

local function take_id_back(record, rewordings)
  for _, id in ipairs(rewordings) do
    pass_credit(find(id), record)
  end
  local own, wanted = record.id, rewordings[#rewordings]
  -- Images made after the first rewording belong to the agent's text, so they are erased.
  for _, id in ipairs(images_of(wanted)) do
    local image = find(id)
    if image.ended > find(rewordings[1]).edited then
      erase(image, 'replaced')
    end
  end
  for _, id in ipairs(images_of(own)) do -- it was relabelled after a revert
    pass_image(find(id), wanted)
  end
  local aside = rename(find(wanted), Const.REPLACED_ID .. wanted)
  record = rename(record, wanted)
  rename(aside, own)
  return record
end

for _, value in ipairs(values) do
  if value.read.id == current and (value.tenures.ended or #value.rewordings > 0) then
    supersede(present, value.tenures.ended or now, value.tenures.ender)
  end
end
for _, value in ipairs(values) do
  local record, tenures = find(value.read.id), value.tenures
  if record.away ~= tenures.away then
    record.returned = tenures.away and tonumber(tenures.away:match('%-(%d+):[^:]*:[^:]*,$'))
  end
  record.away, record.ended, record.ender = tenures.away, tenures.ended or record.ended, tenures.ender
  save(record)
  if record.scope.kind == Kind.earlier then
    call('LREM', history_key(record), 1, record.id)
    file_in_history(record)
  end
end
for _, value in ipairs(values) do
  local record = find(value.read.id)
  if #value.rewordings > 0 then
    record = take_id_back(record, value.rewordings)
  end
  if not value.tenures.ended and record.scope.kind == Kind.earlier then
    note('restored', reinstate(record, value.terms, {}))
    note_undone(receipt, record.id, 'restored', 1)
  end
end
return 1
