-- include: edits
return edits_between(open_scope(scope_id), first, stop)
