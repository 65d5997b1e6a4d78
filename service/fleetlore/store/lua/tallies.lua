-- A record's counts are lines of "\nwho good bad warranted", in millionths. '*' is the total and '?' its part
-- that came with a query; '@grader' and '?@grader' are one grader's verdicts without a query and with one.
-- Each record has its own; an entry with contributions also has their sum, in its `merged` hash.
-- include: postings
local NAMED_BYTES = 32768
local listed_graders

-- Past about a thousand graders, new ones count in the totals alone, unless the policy names them.
local function may_name(credit, who)
  local grader = #credit > NAMED_BYTES and who:match('@(.*)')
  if not grader then
    return true
  elseif not listed_graders then
    local names = call('HMGET', base .. Key.lists, '=trusted_graders', '=distrusted_graders')
    listed_graders = (names[1] or '') .. (names[2] or '')
  end
  return listed_graders:find(' ' .. grader .. ' ', 1, true)
end

local function row_of(credit, who)
  local _, last = credit:find('\n' .. who .. ' ', 1, true)
  local good, bad, warranted = credit:match('^(%d+) (%d+) (%d+)', (last or #credit) + 1)
  return tonumber(good) or 0, tonumber(bad) or 0, tonumber(warranted) or 0
end

local function tally(credit, who, good, bad, warranted)
  local first, last = credit:find('\n' .. who .. ' ', 1, true)
  if not first then
    local adds = good + bad > 0 and may_name(credit, who)
    return adds and credit .. format('\n%s %d %d %d', who, good, bad, warranted) or credit
  end
  local g, b, w, rest = credit:match('^(%d+) (%d+) (%d+)()', last + 1)
  good, bad, warranted = math.max(g + good, 0), math.max(b + bad, 0), math.max(w + warranted, 0)
  local row = good + bad > 0 and format('\n%s %d %d %d', who, good, bad, warranted) or ''
  return credit:sub(1, first - 1) .. row .. credit:sub(rest)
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
  return has(entry, Flag.merged) and call('HGET', base .. Key.merged .. group_of(entry), 'credit') or own_credit(entry)
end

-- A record's level is one byte for the Beta mean of its verdicts without a query. With it, recall can weigh
-- every match before it fetches any.
local function level_of(credit)
  local good, bad = row_of(credit, '*')
  local asked_good, asked_bad = row_of(credit, '?')
  good, bad = good - asked_good, bad - asked_bad
  return good + bad > 0 and 1 + floor(254 * (good + 1e6) / (good + bad + 2e6) + 0.5) or 0
end

local function stored_level(record)
  local offset = int(record.number % record.scope.size)
  return call('GETRANGE', block_prefix(record) .. Key.levels, offset, offset):byte() or 0
end

local function set_level(record, credit)
  local key, level = block_prefix(record) .. Key.levels, level_of(credit)
  if level > 0 or stored_level(record) > 0 then
    call('SETRANGE', key, int(record.number % record.scope.size), char(level))
    expire_natively(record.scope, key)
    log_edit(record.scope, record.number, Edit.level, level)
  end
end

local function with_verdicts(credit, grader, asked, good, bad, warranted)
  credit = tally(credit, '*', good, bad, warranted)
  return tally(asked and tally(credit, '?', good, bad, warranted) or credit, (asked and '?@' or '@') .. grader, good, bad, warranted)
end

-- Adds to the counts of a record and of the entry that holds it, or takes from them. Gives the entry's.
local function count_verdicts(record, entry, grader, asked, good, bad, warranted)
  local pooled = has(entry, Flag.merged) and entry_credit(entry)
  local credit = with_verdicts(own_credit(record), grader, asked, good, bad, warranted)
  if credit == '' then
    call('HDEL', record.scope.prefix .. Key.credit, record.id)
  else
    put(record.scope, Key.credit, record.id, credit)
  end
  if pooled then
    credit = with_verdicts(pooled, grader, asked, good, bad, warranted)
    call('HSET', base .. Key.merged .. group_of(entry), 'credit', credit)
  end
  if not asked then
    set_level(entry, credit)
  end
  return credit
end
