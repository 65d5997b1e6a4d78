-- A restore in place builds the space's next epoch under a root of its own, which no reader looks at. The space's
-- root has `staged` until that epoch is taken or freed, and the staged root has the restore's id in `backup`.
-- include: work
local ABANDON = 'drop_epochs staged'

-- When this time is up, the space takes writes again and a worker frees what was staged.
local function hold_for(seconds)
  call('HSET', root, 'replacing', int(now + seconds * Const.SECOND))
  postpone(ABANDON, now + seconds * Const.SECOND)
end
