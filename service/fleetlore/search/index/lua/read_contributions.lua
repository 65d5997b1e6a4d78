-- include: contributions
local entry = find(id)
return is_listed(entry) and contributions_between(entry, wanted.since, wanted.latest, first, most) or {}
