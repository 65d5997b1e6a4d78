-- Reads a key's values.
-- In: the key's digest. Out: {the current value's view, or 0; the earlier ones', newest first}.
-- include: view
local current = look_up(open_scope('f'), ARGV[1])
return { current and view(current) or 0, view_list(base .. Key.history .. ARGV[1]) }
