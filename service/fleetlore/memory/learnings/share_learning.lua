-- include: memory/learnings/list memory/learnings/replaced memory/corrections/images
local record, team = visible(find(id)), open_scope(scope_id)
if not record or not in_reach(record.scope, reach) then
  return refuse('missing')
elseif record.scope.kind ~= Kind.learning then
  return refuse('kind')
elseif is_unknown_team(team) then
  return refuse('team')
end
local own, twin = record.scope, look_up(team, record.lookup)
if not twin and team.count >= learnings_cap() then
  return refuse('cap', { held(team), team.count + 1 })
end

local time, position = stamp() - skew, call('LPOS', own.prefix .. Key.list, record.id) + 1
if not twin then
  if actor ~= '' then
    local body = format('{"text":"","aspect":"list","list":"%s"}', own.id)
    local image = { id = image_id, author = record.author, lookup = record.id, labels = '', body = body, terms = '', position = position }
    keep_image(record, { aspect = 'list', draft = image, statements = {} }, time)
  end
  call('LREM', own.prefix .. Key.list, 1, record.id)
  move(record, team, copy_of(record))
  end_run(team)
  call('RPUSH', team.prefix .. Key.list, record.id)
  raise_version(team)
elseif own ~= team then
  put_credit(twin, unpack(whole_credit(record)))
  second(twin, actor ~= '' and actor or record.author)
  call('LREM', own.prefix .. Key.list, 1, record.id)
  record.position, record.heirs = position, twin.id
  put_by({ record }, time)
end
if own ~= team then
  raise_version(own)
  note('shared', twin or record)
end
return done(format('%s %d %d', (twin or record).id, team.count, team.version or 0))
