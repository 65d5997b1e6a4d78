-- include: records fences
local record = visible(find(id))
if not record or record.scope.kind ~= Kind.learning or not in_reach(record.scope, reach) then
  return refuse('missing')
elseif is_teams(record.scope) and not pinned then
  return refuse('team')
end
stamp()
record.flags = record.flags:gsub(Flag.pinned, '') .. (pinned and Flag.pinned or '')
save(record)
raise_fences({ fence })
note('updated', record)
return done(record.id)
