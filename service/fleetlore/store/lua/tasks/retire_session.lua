-- Lets a session that was closed 30 days ago be used again.
-- In: session.
-- include: work
call('HDEL', base .. Key.closed_sessions, ARGV[1])
finish('retire_session ' .. ARGV[1])
