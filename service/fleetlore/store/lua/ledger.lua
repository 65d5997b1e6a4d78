-- The last verdicts on an entry, singly, under its number in its scope's `ledgers`: three digits that count
-- them, then a line for each, oldest first. `Verdict` in `store/ledger.py` says what the fields are:
--   \nid grader contribution amount warrant user terms sketch
-- The space's `verdicts` log lists each by its id, which is its time.
-- Those that later ones push out are folded: they stay in the counts, and for `undo_days` in a sorted set under
-- their record's id, so that a rollback can still take them back, or return them to the ledger.
-- include: asked
local KEPT, FOLDED_KEPT = 128, 1000
local VERDICT = '^\n(%x+) (%S*) (%S*) ([+-])(%d*) (w?)(%S*) (%S*) (%S*) (%S*)()'
-- What stands for a query once its person is forgotten. The verdict then counts for no query.
local NO_QUERY = '----'

local function read_verdict(ledger, first)
  local id, grader, judged, sign, amount, counted, digest, user, terms, sketch, rest = ledger:match(VERDICT, first)
  return id and {
    id = id, at = tonumber(id:sub(1, 7), 16) * 2 ^ 28 + tonumber(id:sub(8), 16), grader = grader, judged = judged,
    good = sign == '+', amount = tonumber(amount) or 1e6, counted = counted == 'w', digest = digest, user = user,
    terms = terms, sketch = sketch, first = first, rest = rest,
  }
end

local function verdict_line(v)
  return format('\n%s %s %s %s%s %s%s %s %s %s', v.id, v.grader, v.judged, v.good and '+' or '-',
    v.amount == 1e6 and '' or int(v.amount), v.counted and 'w' or '', v.digest, v.user, v.terms, v.sketch)
end

-- Gives the lines of an entry's ledger, and their number.
local function ledger_of(entry)
  local kept = entry.scope.judged and call('HGET', entry.scope.prefix .. Key.ledgers, int(entry.number)) or '000'
  return kept:sub(4), tonumber(kept:sub(1, 3))
end

local function save_ledger(entry, lines, count)
  if count == 0 then
    return call('HDEL', entry.scope.prefix .. Key.ledgers, int(entry.number))
  elseif not entry.scope.judged then
    set(entry.scope, 'judged', 1)
  end
  call('HSET', entry.scope.prefix .. Key.ledgers, int(entry.number), format('%03d', count) .. lines)
end

local function verdicts_in(lines)
  local verdicts, verdict = {}, read_verdict(lines, 1)
  while verdict do
    verdicts[#verdicts + 1], verdict = verdict, read_verdict(lines, verdict.rest)
  end
  ledger_work = ledger_work + #verdicts
  return verdicts
end

local function lines_of(verdicts)
  local lines = {}
  for i, verdict in ipairs(verdicts) do
    lines[i] = verdict_line(verdict)
  end
  return table.concat(lines), #lines
end

-- One verdict may have judged several contributions of an entry, so `judged` picks among its lines.
local function find_verdict(lines, id, judged)
  local first = lines:find('\n' .. id, 1, true)
  local verdict = first and read_verdict(lines, first)
  while verdict and verdict.id == id and verdict.judged ~= judged do
    verdict = read_verdict(lines, verdict.rest)
  end
  return verdict and verdict.id == id and verdict or nil
end

local function log_member(entry, verdict)
  return verdict.id .. (verdict.judged ~= '' and verdict.judged or entry.id) .. ' ' .. verdict.grader
end

local function note_query(entry, terms)
  if terms ~= '' and not entry.scope.asked then
    set(entry.scope, 'asked', 1)
  end
end

-- Counts the terms of some verdicts in (`sign` is 1) or out (-1).
local function index_verdicts(entry, verdicts, sign)
  local terms = {}
  for _, verdict in ipairs(verdicts) do
    note_query(entry, verdict.terms)
    terms[#terms + 1] = sign ~= 0 and verdict.good and verdict.amount > 0 and verdict.terms or nil
  end
  index_terms(entry, table.concat(terms), sign)
end

-- Logs and indexes the whole ledger of a record without contributions (`sign` is 1), or undoes that (-1). One
-- pattern picks out the fields, which is cheaper than parsing each verdict.
local function note_ledger(record, lines, sign)
  local members, terms, count = {}, {}, 0
  for id, grader, amount, asked in lines:gmatch('\n(%x+) (%S*) %S* (%S+) %S* %S* (%S*)') do
    note_query(record, asked)
    members[#members + 1] = sign > 0 and '0' or nil
    members[#members + 1], count = id .. record.id .. ' ' .. grader, count + 1
    terms[#terms + 1] = amount:byte() == 43 and amount ~= '+0' and asked or nil
  end
  call(sign > 0 and 'ZADD' or 'ZREM', base .. Key.verdicts, unpack(members))
  index_terms(record, table.concat(terms), sign)
  save_ledger(record, lines, sign > 0 and count or 0)
  ledger_work = ledger_work + count
end

local function log_verdicts(entry, verdicts)
  for _, verdict in ipairs(verdicts) do
    call('ZADD', base .. Key.verdicts, 0, log_member(entry, verdict))
  end
end

local function unlog_verdicts(entry, verdicts)
  for _, verdict in ipairs(verdicts) do
    call('ZREM', base .. Key.verdicts, log_member(entry, verdict))
  end
end

local function unnote_verdicts(entry, verdicts)
  unlog_verdicts(entry, verdicts)
  index_verdicts(entry, verdicts, -1)
end

local function folded_key(id)
  return base .. Key.folded .. id
end

local function bound_folded(key)
  call('ZREMRANGEBYRANK', key, 0, -FOLDED_KEPT - 1)
  call('PEXPIRE', key, int(undo_window() / 1000))
end

-- Keeps verdicts that were pushed out of a ledger. Erasing a person does not search these, so a query that
-- was asked for a person is dropped now.
local function fold(entry, verdicts)
  for _, v in ipairs(verdicts) do
    local key = folded_key(v.judged ~= '' and v.judged or entry.id)
    v.judged, v.sketch, v.user, v.terms = '', '', '', v.user ~= '' and v.terms ~= '' and NO_QUERY or v.terms
    call('ZADD', key, int(v.at), verdict_line(v))
    bound_folded(key)
    note_own_keys(entry.scope)
  end
end

local function folded_lines(record)
  return record.scope.restated and table.concat(call('ZRANGE', folded_key(record.id), 0, -1)) or ''
end

local function drop_folded(record)
  if record.scope.restated then
    call('UNLINK', folded_key(record.id))
  end
end

local function pass_folded(from, to)
  local source, target = folded_key(from.id), folded_key(to.id)
  if from.scope.restated and call('EXISTS', source) == 1 then
    call('ZUNIONSTORE', target, 2, source, target, 'AGGREGATE', 'MAX')
    call('UNLINK', source)
    bound_folded(target)
    note_own_keys(to.scope or from.scope)
  end
end

-- Adds a verdict that is later than all others. One that is not `findable` leads no query to its record.
local function append_verdict(entry, verdict, findable)
  local lines, count = ledger_of(entry)
  if count >= KEPT then
    local oldest = read_verdict(lines, 1)
    unnote_verdicts(entry, { oldest })
    fold(entry, { oldest })
    lines, count = sub(lines, oldest.rest), count - 1
  end
  save_ledger(entry, lines .. verdict_line(verdict), count + 1)
  log_verdicts(entry, { verdict })
  index_verdicts(entry, { verdict }, findable and 1 or 0)
end

-- Adds a record's verdicts to the ledger of `entry`, which is the record itself or the entry that holds it.
local function put_verdicts(entry, record, lines)
  if lines == '' then
    return
  end
  local present, judged = ledger_of(entry), record.id ~= entry.id and record.id or ''
  if present == '' and judged == '' then
    return note_ledger(entry, lines, 1)
  end
  local added = verdicts_in(lines)
  local last = #added == 1 and read_verdict(present, present:match('.*()\n') or 1)
  if last and last.at < added[1].at then -- the usual case, which needs no sorting
    added[1].judged = judged
    return append_verdict(entry, added[1], true)
  end
  local all = verdicts_in(present)
  for _, verdict in ipairs(added) do
    verdict.judged, verdict.is_added = judged, true
    all[#all + 1] = verdict
  end
  table.sort(all, function(a, b)
    return a.at < b.at or a.at == b.at and a.judged < b.judged
  end)
  local kept, dropped = { unpack(all, math.max(1, #all - KEPT + 1)) }, {}
  added = {}
  for i, verdict in ipairs(all) do
    local stays = i > #all - KEPT
    added[#added + 1] = stays and verdict.is_added and verdict or nil
    dropped[#dropped + 1] = not stays and not verdict.is_added and verdict or nil
  end
  unnote_verdicts(entry, dropped)
  log_verdicts(entry, added)
  index_verdicts(entry, added, 1)
  save_ledger(entry, lines_of(kept))
  fold(entry, { unpack(all, 1, #all - KEPT) })
end

-- Fills the room that retracted verdicts have left with those that they had pushed out.
local function refill_ledger(entry, record)
  local key, room = folded_key(record.id), KEPT - select(2, ledger_of(entry))
  local lines = room > 0 and record.scope.restated and call('ZRANGE', key, -room, -1) or {}
  if #lines > 0 then
    call('ZREMRANGEBYRANK', key, -room, -1)
    put_verdicts(entry, record, table.concat(lines))
  end
end

-- An entry's verdicts on one of its records, and the others.
local function split_verdicts(entry, record)
  local lines, judged, own, others = ledger_of(entry), record.id ~= entry.id and record.id or '', {}, {}
  for _, verdict in ipairs(lines:find(judged, 1, true) and verdicts_in(lines) or {}) do
    table.insert(verdict.judged == judged and own or others, verdict)
  end
  return own, others
end

-- The verdicts on one of an entry's records. For a contribution, only lines with its id are parsed.
local function verdicts_on(entry, record)
  if record.id == entry.id then
    return (split_verdicts(entry, record))
  end
  local lines, own = ledger_of(entry), {}
  local at = lines:find(record.id, 1, true)
  while at do
    while lines:byte(at) ~= 10 do
      at = at - 1
    end
    local verdict = read_verdict(lines, at)
    own[#own + 1] = verdict.judged == record.id and verdict or nil
    at = lines:find(record.id, verdict.rest, true)
  end
  return own
end

local function as_own(verdicts)
  for _, verdict in ipairs(verdicts) do
    verdict.judged = ''
  end
  return (lines_of(verdicts))
end

-- Takes a record's lines out of its entry's, and gives them.
local function take_verdicts(entry, record)
  if not has(entry, Flag.merged) and record.id == entry.id then
    local lines = ledger_of(entry)
    if lines ~= '' then
      note_ledger(entry, lines, -1)
    end
    return lines
  end
  local own, others = split_verdicts(entry, record)
  if #own > 0 then
    unnote_verdicts(entry, own)
    save_ledger(entry, lines_of(others))
  end
  return as_own(own)
end

-- Drops one verdict of a hidden record whose content went with its partition, and says whether there was one.
-- The record's id went too, so the log loses that verdict on every record that is gone.
local function drop_orphaned_verdict(scope, number)
  local orphan, log = { scope = scope, number = tonumber(number) }, base .. Key.verdicts
  local lines, count = ledger_of(orphan)
  local verdict = read_verdict(lines, 1)
  if not verdict then
    return false
  end
  for _, member in ipairs(call('ZRANGEBYLEX', log, '[' .. verdict.id, '(' .. verdict.id .. '\255')) do
    if call('HEXISTS', base .. Key.ids, member:match('%S+', #verdict.id + 1)) == 0 then
      call('ZREM', log, member)
    end
    ledger_work = ledger_work + 2
  end
  index_verdicts(orphan, scope.closed and {} or { verdict }, -1)
  save_ledger(orphan, sub(lines, verdict.rest), count - 1)
  ledger_work = ledger_work + 10
  return true
end
