-- An agent's list of learnings, or a team's.
-- include: view statements
local function learnings_cap()
  return tonumber(meta.learnings_cap or Default.learnings_cap)
end

-- `Held` in `scripts.py`.
local function held(scope)
  return { learnings_cap(), scope.version or 0, view_list(scope.prefix .. Key.list) }
end

-- A team's rule that a second agent has written too must outlive the erasure of the first.
local function second(rule, author)
  if is_teams(rule.scope) and not has_stater(rule, author) then
    local said = { author = author, labels = '', body = unfold(rule).body, terms = '' }
    date(said, stamp())
    return may_restate(rule, said) and restate(rule, said)
  end
end

local function is_unknown_team(scope)
  local teams = is_teams(scope) and (call('HGET', base .. Key.lists, '=teams') or '')
  return teams and not teams:find(' ' .. scope.id:sub(3) .. ' ', 1, true)
end
