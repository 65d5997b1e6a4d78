-- Reads one agent's learnings.
-- In: agent. Out: {cap, version, views}.
-- include: view
local scope = open_scope('l' .. ARGV[1])
return { tonumber(meta.learnings_cap or Default.learnings_cap), scope.version or 0, view_list(scope.prefix .. Key.list) }
