-- include: runs
local run = find_run(name)
return run and call('HGET', base .. Key.runs, int(run.number))
