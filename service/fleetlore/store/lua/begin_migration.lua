-- include: work
if not meta.format or tonumber(meta.format) > Const.FORMAT then
  return
end
allow_when_full()
if meta.scanning then -- 1.1 had not finished a drop of 1.0's, which the first step does now
  meta.steps = 0
  call('HDEL', root, 'scanning', 'steps', 'migrating')
end
if tonumber(meta.format) < 3 and meta.restoring then
  -- Those formats let a space be used during a restore, so what is in it by now is its own.
  call('HDEL', root, 'restoring', 'searches', 'backup')
end
if meta.trusted_graders then -- format 1 had them in the root
  call('HSET', base .. Key.lists, 'trusted_graders', meta.trusted_graders, '=trusted_graders', meta.graders or '')
  call('HSET', root, 'lists', int(now))
  call('HDEL', root, 'trusted_graders', 'graders')
end
call('HSET', root, 'format', Const.FORMAT)
if is_outdated() then
  call('HSETNX', root, 'migrating', '')
  schedule('migrate')
end
