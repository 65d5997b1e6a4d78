-- Learnings that a list's replacements dropped are kept for a rollback, in a scope of their own: those of the
-- last 20, and up to 2,000 from the last `undo_days`. Each replacement is a `round`, and the scope's version
-- counts them. They count towards no quota.
-- include: memory/erasure/erase
local ROUNDS, MOST = 20, 2000

local function replaced_of(list)
  return open_scope(Kind.replaced .. list.id:sub(2))
end

-- `rules` have their `position` in the list, and any `heirs` to their credit. What is too much for one script is erased.
local function put_by(rules, time)
  local past = replaced_of(rules[1].scope)
  local order = past.prefix .. Key.list
  raise_version(past)
  for _, rule in ipairs(rules) do
    local id = Const.REPLACED_ID .. rule.id
    if ledger_work > 20000 or find(id) then
      erase(rule, 'replaced')
    else
      count_erased(rule, 'replaced')
      count_replaced(1)
      move(rule, past, copy_of(rule), { id = id, ended = time, ender = actor, round = past.version })
      call('RPUSH', order, id)
    end
  end
  local oldest = find(call('LINDEX', order, 0) or '')
  while oldest and oldest.round <= past.version - ROUNDS and (past.count > MOST or oldest.ended <= time - undo_window()) do
    erase(oldest, 'replaced')
    oldest = find(call('LINDEX', order, 0) or '')
  end
end
