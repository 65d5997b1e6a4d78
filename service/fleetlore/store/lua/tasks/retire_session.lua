-- Lets a session that was closed 30 days ago be used again.
-- In: session.
-- include: work
local task = 'retire_session ' .. ARGV[1]
if is_due(task) then
  call('HDEL', base .. Key.closed_sessions, ARGV[1])
  finish(task)
end
