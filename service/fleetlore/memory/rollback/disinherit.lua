-- include: memory/corrections/images memory/credit/retracting
local function find_rule(id)
  return visible(find(id) or find(Const.REPLACED_ID .. id))
end

local function take_from(heir, source)
  local credit = pool(own_credit(heir), own_credit(source), -1)
  for _, inherited in ipairs(verdicts_in((ledger_of(source)))) do
    local verdict = find_verdict(ledger_of(heir), inherited.id, '')
    if verdict then
      unlist_verdict(verdict, heir)
      take_warrant(heir, verdict.at)
      if verdict.counted then
        uncite(heir, verdict.digest)
      end
      local own = find_verdict(ledger_of(heir), inherited.id, '') -- one verdict may have judged both rules
      log_verdicts(heir, { own })
    end
  end
  for _, verdict in ipairs(verdicts_in((ledger_of(heir)))) do
    cite_on(heir, verdict.counted and not has_cited(heir, verdict.digest) and verdict.digest)
  end
  if credit == '' then
    call('HDEL', heir.scope.prefix .. Key.credit, heir.id)
  else
    put(heir.scope, Key.credit, heir.id, credit)
  end
  set_level(heir, credit)
end

-- An heir that was itself replaced later has passed the credit on, so its own heirs lose the credit too.
local function take_from_heirs(rule, source)
  for id in (rule.heirs or ''):gmatch('[^,]+') do
    local heir = find_rule(id)
    if heir then
      take_from(heir, source)
    end
    if heir and heir.heirs and heir.ended > rule.ended then
      take_from_heirs(heir, source)
    end
  end
end

local source = visible(find(id))
if source and source.heirs then
  allow_when_full()
  take_from_heirs(source, source)
  source.heirs = nil
  save(source)
  if source.scope.id == Const.UNDO then
    local rule = find_rule(source.lookup)
    -- A rule that was reworded since does not get its old credit back.
    pass_credit(source, rule and (rule.edited or 0) < source.ended and rule or nil)
    erase(source, 'replaced')
  end
end
return 1
