-- include: work
if not meta.format or tonumber(meta.format) > Const.FORMAT then
  return
end
allow_when_full()
if meta.format == '1' and meta.dropping then
  -- Format 1 dropped keys in any order, so those that are left may no longer lead to each other.
  call('HSET', root, 'scanning', 1)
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
