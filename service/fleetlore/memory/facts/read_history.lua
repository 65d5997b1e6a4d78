-- include: view
local current, views = visible(look_up(open_scope(Kind.fact), lookup) or nil), view_list(base .. Key.history .. lookup, with_statements)
if current then
  table.insert(views, 1, view(current, with_statements))
end
return views
