-- include: records
local found = {}
local following = visit_page(open_scope(scope_id), first, nil, function(fact)
  -- Only a fact with metadata can be kept under another lookup than that of its words.
  local is_possible = fact.ended and fact.ended >= since
    or not fact.ended and (fact.lookup == '' or ('\t' .. unfold(fact).labels):find('\t{', 1, true))
  found[#found + 1] = is_possible and stored(fact, true) or nil
end)
return { found, following }
