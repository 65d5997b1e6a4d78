-- Checks postings that seem to have no record.
-- In: mend, scope, block, then for each: bucket, its position there.
-- include: audit
local scope = open_scope(ARGV[2])
for i = 4, is_closed(scope) and 0 or #ARGV, 2 do
  local key, at = format('%s%s:%s', scope.prefix, ARGV[3], ARGV[i]), ARGV[i + 1] * 8
  local posting = call('GETRANGE', key, int(at), int(at + 7))
  if #posting == 8 and posting ~= string.rep('\0', 8) then
    local record = load(scope, ARGV[3] * scope.size + posting:byte(7) + posting:byte(8) % 128 * 256)
    if fails(record and record.entry == '', 'stray posting') then
      call('SETRANGE', key, int(at), string.rep('\0', 8))
    end
  end
end
return faults
