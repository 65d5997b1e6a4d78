-- include: records
local found = {}
local following = visit_page(open_scope(scope_id), first, nil, function(value)
  local has_moved = (value.away or ''):find(':' .. agent, 1, true)
  local has_acted = value.ended and value.ended >= since and created(value) <= latest
    and (value.ender == agent or value.author == agent or value.editor == agent or has(value, Flag.restated))
  local was_late = value.ended and value.ended >= since and value.ended <= created(value) -- perhaps for the agent's value
  found[#found + 1] = (has_moved or has_acted or was_late) and stored(value, true) or nil
end)
return { found, following }
