-- include: memory/credit/logged
local found = {}

-- A record that inherited one verdict from several others has it several times, and a retraction takes each.
local function copies_of(verdict, entry)
  local lines, copies, each = ledgers[entry.id], 0, verdict
  while each and each.id == verdict.id do
    copies, each = copies + bit_of(each.judged == verdict.judged), read_verdict(lines, each.rest)
  end
  return copies
end

for i, member in ipairs(listed) do
  local verdict, record, entry = logged(member)
  found[i] = verdict and entry.scope.kind ~= Kind.replaced and in_reach(entry.scope, reach)
    and { record.id, verdict_line(verdict), verdict.digest ~= '' and warrant_json(warrants_on(record), verdict) or '""',
      copies_of(verdict, entry) }
    or false
  if i == 100 then
    break
  end
end
return found
