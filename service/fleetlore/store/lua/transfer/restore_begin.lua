-- Claims a fresh space for a backup, or finds how far that backup's restore has come.
-- In: the backup's checksum, dry run (0 or 1). Out: the last line restored, or -1 if all are.
-- include: space
if meta.backup == ARGV[1] then
  return tonumber(meta.restoring or -1)
elseif meta.epoch then
  return refuse('dropped')
elseif meta.clock then
  return refuse(meta.restoring and 'other' or 'used')
end
if ARGV[2] == '0' then
  stamp()
  call('HSET', root, 'backup', ARGV[1], 'restoring', 0)
end
return 0
