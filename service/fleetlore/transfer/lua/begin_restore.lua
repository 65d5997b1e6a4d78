-- include: memory/spaces/settings
if meta.backup == checksum then
  return meta.restoring
elseif meta.clock then
  return refuse(meta.restoring and 'other' or 'used')
elseif meta.epoch then
  return refuse('dropped')
end
if not dry_run then
  apply_settings(start.settings)
  call('HSET', root, 'backup', checksum, 'restoring', 0, 'origin', start.origin, 'origin_at', int(start.exported))
end
return 0
