-- Reads, adds and drops all of a record's credit at once, so that the credit can move with the record.
-- include: tallies warrants ledger

-- `OwnCredit` in `store/credit.py`.
local function whole_credit(record)
  local warrants = call('HMGET', record.scope.prefix .. Key.warrants, record.id, record.id .. '#')
  local entry = record.entry ~= '' and entry_of(record) or record
  local verdicts = has(entry, Flag.merged) and as_own(verdicts_on(entry, record)) or ledger_of(record)
  return { own_credit(record), warrants[1] or '', warrants[2] or '', verdicts }
end

-- A running erasure may have passed the place that a record or warrant moves to, so it rereads these ids.
local function note_move(record)
  if meta.searching then
    call('RPUSH', base .. Key.moved, record.id)
  end
end

-- Adds to the credit of a record that holds no contributions.
local function put_credit(record, tallies, warrants, cited, verdicts)
  if tallies ~= '' then
    local own = own_credit(record)
    tallies = own == '' and tallies or pool(own, tallies, 1)
    put(record.scope, Key.credit, record.id, tallies)
    set_level(record, tallies)
  end
  if warrants ~= '' then
    keep_warrants(record, warrants)
    note_move(record)
  end
  cite_on(record, cited)
  put_verdicts(record, record, verdicts)
end

local function drop_credit(record)
  if call('HDEL', record.scope.prefix .. Key.credit, record.id) == 1 then
    set_level(record, '')
  end
  call('HDEL', record.scope.prefix .. Key.warrants, record.id, record.id .. '#')
  if record.scope.judged then
    take_verdicts(record, record)
  end
end
