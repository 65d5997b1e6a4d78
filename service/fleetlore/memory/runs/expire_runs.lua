-- include: runs
allow_when_full()
local oldest, has_more = drop_old_runs(50)
if has_more then
  return 1
elseif oldest then
  return postpone('expire_runs', oldest.at + skew + run_lifetime())
end
call('DEL', base .. Key.run_state, base .. Key.run_terms, base .. Key.withheld)
call('HDEL', root, 'outcomes')
finish('expire_runs')
