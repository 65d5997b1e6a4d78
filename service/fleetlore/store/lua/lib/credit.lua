-- Credit is lines of "\nwho good bad warranted", in millionths: '*' for the total, then '@grader' for each.
-- Each record has its own; an entry with contributions also has their sum, in its group.
-- include: index
local function tally(credit, who, good, bad, warranted)
  local first, last = credit:find('\n' .. who .. ' ', 1, true)
  if not first then
    return credit .. format('\n%s %d %d %d', who, good, bad, warranted)
  end
  local g, b, w, rest = credit:match('^(%d+) (%d+) (%d+)()', last + 1)
  return credit:sub(1, last) .. format('%d %d %d', g + good, b + bad, w + warranted) .. credit:sub(rest)
end

local function pool(credit, other, sign)
  for who, good, bad, warranted in other:gmatch('\n(%S+) (%d+) (%d+) (%d+)') do
    credit = tally(credit, who, sign * good, sign * bad, sign * warranted)
  end
  return credit
end

local function own_credit(record)
  return call('HGET', record.scope.prefix .. Key.credit, record.id) or ''
end

local function entry_credit(entry)
  return has(entry, 'e') and call('HGET', base .. Key.group .. entry.id, 'credit') or own_credit(entry)
end

-- One byte a record holds its Beta mean, so that recall can weigh every match before it fetches any.
local function level_of(credit)
  local good, bad = credit:match('^\n%* (%d+) (%d+)')
  return good and good + bad > 0 and 1 + floor(254 * (good + 1e6) / (good + bad + 2e6) + 0.5) or 0
end

local function set_level(record, credit)
  local key = block_prefix(record) .. Key.levels
  call('SETRANGE', key, int(record.number % record.scope.size), char(level_of(credit)))
  backstop(record.scope, key)
end

-- Remembers the digests of a record's last 1,000 warrants, so that each counts once.
local function cite_on(record, digests)
  if digests then
    local cited = call('HGET', record.scope.prefix .. Key.warrants, record.id .. '#') or ''
    put(record.scope, Key.warrants, record.id .. '#', (cited .. digests):sub(-11000))
  end
end
