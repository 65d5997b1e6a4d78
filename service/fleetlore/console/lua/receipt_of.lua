-- include: scopes
return open_scope(scope_id).receipt or false
