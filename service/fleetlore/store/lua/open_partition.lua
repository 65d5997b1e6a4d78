-- Opens a partition, or confirms that it is open with these rules.
-- In: once (2), name, opener, max records, ttl, idle timeout, session; '' for what was not given.
-- Out: whether it was opened now, the partition (8).
-- include: once partitions
local seen = replay()
if seen then
  return seen
end

local name, session = ARGV[3], ARGV[8]
local rules = {
  opener = ARGV[4], max = tonumber(ARGV[5]), ttl = tonumber(ARGV[6]), idle = tonumber(ARGV[7]),
  session = session ~= '' and session or nil,
}
local scope = find_partition(name)
if scope and not is_closed(scope) then
  for _, rule in ipairs({ 'max', 'ttl', 'idle', 'session' }) do
    if rules[rule] and rules[rule] ~= scope[rule] then
      return refuse('rules', describe_partition(scope))
    end
  end
  set(scope, 'used', stamp())
  unset(scope, 'implicit')
  return done('0 ' .. describe_partition(scope))
end

return session_refusal(session) or done('1 ' .. describe_partition(open_partition(name, rules, stamp())))
