-- include: view
local views = {}
for _, id in ipairs(scope_ids) do
  for _, each in ipairs(view_list(open_scope(id).prefix .. Key.list)) do
    each[6] = space
    views[#views + 1] = each
  end
end
return { open_scope(scope_ids[1]).version or 0, views, meta.outcomes and call('HGET', base .. Key.withheld, agent) or '0' }
