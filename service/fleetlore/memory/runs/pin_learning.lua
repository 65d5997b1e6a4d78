-- include: memory/corrections/images fences
local record = visible(find(id))
if not record or record.scope.kind ~= Kind.learning or not in_reach(record.scope, reach) then
  return refuse('missing')
elseif is_teams(record.scope) and not pinned then
  return refuse('team')
end
local time = stamp() - skew
if actor == '' then -- an operator's choice stands, whoever is rolled back
  drop_images(record.id, 'pin')
else
  keep_bare_image(record, 'pin', time, { flags = has(record, Flag.pinned) and Flag.pinned or '' })
end
set_pin(record, pinned)
raise_fences({ fence })
note('updated', record)
return done(record.id)
