-- Removes the buckets of a wide block in which nothing lives.
-- In: scope, block.
-- include: work
local task = format('drop_block %s %s', ARGV[1], ARGV[2])
if not is_due(task) then
  return
end
local prefix, digits = format('%s%s:%s:', base, ARGV[1], ARGV[2]), Const.BUCKET_DIGITS
for first in digits:gmatch('.') do
  local keys = {}
  for second in digits:gmatch('.') do
    keys[#keys + 1] = prefix .. first .. second
  end
  call('UNLINK', unpack(keys))
end
finish(task)
