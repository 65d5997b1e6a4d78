-- The statements of a fact or checkpoint that has had more than one. The record shows them as one: the first one's
-- author and wording, and everyone's labels. Its hash has a row for each, with its repeats, latest first:
--   author alias \n labels \n body, or '' for the record's own  ->  at occurred expires skew asserted,...
-- An alias is a kept scratch record's id. A row ends when its latest repeat expires.
-- include: remove
local REPEATS_KEPT, MOST_ROWS, MOST_BYTES, MOST_LABEL_BYTES = 8, 1000, 2 ^ 19, 2 ^ 15

local function has_stater(fact, author)
  if not has(fact, Flag.restated) then
    return fact.author == author
  end
  for _, field in ipairs(live_statements(fact)) do
    if field:match('^(%S*) %S*\n') == author then
      return true
    end
  end
end

-- The labels of both, or nothing if their metadata disagree or they would be too many.
local function joined(labels, more)
  local tags, metadata, seen, bytes = {}, {}, {}, 1
  for label in (labels .. '\t' .. more):gmatch('[^\t]+') do
    local name = label:match('^{[^\r]*')
    if name and seen[name] and seen[name] ~= label then
      return nil
    elseif not seen[name or label] then
      seen[name or label] = label
      table.insert(name and metadata or tags, label)
    end
  end
  for _, label in ipairs(metadata) do
    tags[#tags + 1], bytes = label, bytes + #label - 2
  end
  local all = table.concat(tags, '\t')
  return #metadata <= Const.MAX_FIELDS and bytes <= Const.MAX_METADATA and #all <= MOST_LABEL_BYTES and all
end

local function statement_field(fact, said)
  return format('%s %s\n', said.author, said.alias or '') .. said.labels .. '\n' .. (said.body == fact.body and '' or said.body)
end

local function has_statement(fact, said)
  local field = statement_field(unfold(fact), said)
  if has(fact, Flag.restated) then
    return call('HEXISTS', statements_of(fact), field) == 1
  end
  return field == statement_field(fact, fact)
end

-- A row with one more repeat. It keeps the first and the latest few, for filters and for a rollback.
local function with_repeat(row, said)
  local new = format('%d %d %d %d %d', said.at, occurred(said), said.expires or 0, said.skew or 0, asserted(said))
  local repeats, place = {}, 1
  for times, at in (row or ''):gmatch('((%d+)[^,]*)') do
    if tonumber(at) ~= said.at then
      repeats[#repeats + 1], place = times, place + bit_of(tonumber(at) > said.at)
    end
  end
  table.insert(repeats, place, new)
  if #repeats > REPEATS_KEPT then
    table.remove(repeats, REPEATS_KEPT)
  end
  return table.concat(repeats, ',')
end

-- Stores a statement. Gives its old row, if it is a repeat, and its new row. The caller saves the record.
local function put_statement(fact, said)
  local key, field = statements_of(fact), statement_field(fact, said)
  local row = call('HGET', key, field)
  local new = with_repeat(row and fact.lapses and has_lapsed(row) and '' or row, said)
  call('HSET', key, field, new)
  fact.version, fact.weight = (fact.version or 0) + 1, (fact.weight or 0) + (row and 0 or #field + 100)
  fact.asserted = math.max(asserted(fact), asserted(said))
  fact.restated = occurred(said) > (fact.restated or occurred(fact)) and occurred(said) or fact.restated
  widen_traits(fact, said)
  if said.alias then
    call('HSET', base .. Key.aliases, said.alias, fact.id)
  end
  return row, new
end

local function finite(time)
  return time < math.huge and time or nil
end

-- A record lasts as long as any of its statements does, and none of them ends before it `lapses`.
local function set_lifetime(fact)
  local first, last = math.huge, 0
  for _, row in ipairs(call('HVALS', statements_of(fact))) do
    local expires = end_of(row)
    if expires then
      first, last = math.min(first, expires), math.max(last, expires)
    end
  end
  last = fact.scope.id == Const.UNDO and math.min(last, fact.expires) or last
  fact.lapses, fact.expires = finite(first), finite(last)
end

-- Whether a fact has room for `said`, a draft with the same words.
local function may_restate(fact, said)
  said.joined = said.labels == unfold(fact).labels and said.labels or joined(fact.labels, said.labels)
  local is_full = has(fact, Flag.restated)
    and ((fact.weight or 0) > MOST_BYTES or call('HLEN', statements_of(fact)) >= MOST_ROWS)
  return said.joined and (not is_full or has_statement(fact, said))
end

local function find_fact(lookup)
  return visible(look_up(open_scope(Kind.fact), lookup) or nil)
end

-- The live fact that `said`, a draft without a key, is a statement of. The first fact with some words is found
-- by them alone, and one whose metadata disagree with it by their `variant`. Sets the lookup that fits the draft.
-- `own` is the id of the record that the draft corrects.
local function fact_for(said, variant, own)
  local known = variant and find_fact(variant)
  if not known then
    known = find_fact(said.lookup)
    if not (known and variant and known.id ~= own and not joined(unfold(known).labels, said.labels)) then
      return known
    end
    known = nil
  end
  said.lookup = variant
  return known
end

-- The caller saves the record.
local function set_lookup(record, lookup)
  if record.lookup ~= lookup then
    drop_lookup(record)
    record.lookup = lookup
    if lookup ~= '' then
      put(record.scope, Key.lookup, lookup, record.id)
    end
  end
end

-- A fact that has no room left stays as it is, and a new record takes the statements that follow.
local function retire(fact)
  set_lookup(fact, '')
  save(fact)
end

local function mark_restated(fact)
  if not has(fact, Flag.restated) then
    fact.flags = fact.flags .. Flag.restated
    note_own_keys(fact.scope)
  end
end

-- Adds a statement that `may_restate` has allowed.
local function restate(fact, said)
  if not has(fact, Flag.restated) then
    put_statement(fact, fact)
    if fact.restated then -- an import or an earlier format noted only the time of its last repeat
      put_statement(fact, { author = fact.author, labels = fact.labels, body = '', at = fact.at + 1, skew = fact.skew,
        occurred = fact.restated, expires = fact.expires })
    end
    fact.lapses = fact.expires
    mark_restated(fact)
  end
  local old, row = put_statement(fact, said)
  local ends, last = end_of(row), fact.expires or math.huge
  if old and end_of(old) == last and ends < last then -- only the others can say how long the record now lasts
    set_lifetime(fact)
  else -- `lapses` may stay early, until a worker finds that nothing has ended
    fact.lapses, fact.expires = finite(math.min(ends, fact.lapses or math.huge)), finite(math.max(ends, last))
  end
  if said.joined ~= fact.labels then
    fact.labels, fact.spans = said.joined, fact.spans .. post(fact, missing_terms(fact, fact.spans, said.terms))
  end
  save(fact)
  list_times(fact)
  note('restated', fact, said.author)
end

local function drop_statements(fact)
  for _, field in ipairs(call('HKEYS', statements_of(fact))) do
    local alias = field:match('^%S* (%S+)\n')
    if alias then
      call('HDEL', base .. Key.aliases, alias)
    end
  end
  call('UNLINK', statements_of(fact))
  if fact.lapses then
    finish('lapse ' .. fact.id)
  end
end

-- Gives a listed record exactly these statements. An empty list changes nothing: it stands for a record with
-- one statement, which is stored in the record itself.
local function set_statements(record, statements)
  if #statements == 0 then
    return
  end
  drop_statements(record)
  unlist_times(record)
  unfold(record).weight, record.restated, record.asserted, record.lapses = 0, nil, statements[1].asserted, nil
  mark_restated(record)
  for _, said in ipairs(statements) do
    put_statement(record, said)
  end
  set_lifetime(record)
  save(record)
  list_times(record)
end

-- Makes a new fact of some statements: a `Part` of `memory/facts/revising.py`.
local function split_off(part)
  local new, first, facts = part.draft, part.statements[1], open_scope(Kind.fact)
  new.lookup = fact_for(new, part.variant) and '' or new.lookup
  new.scope, new.at, new.skew, new.flags = facts, first.at, first.skew ~= 0 and first.skew or nil, ''
  find_free_time(new)
  new.occurred = first.occurred ~= created(first) and first.occurred or nil
  place(facts, new)
  end_run(facts)
  set_statements(new, part.statements)
  count_records(1)
  note_move(new)
  note('written', new, new.author)
end

-- Leaves a record with some of its statements, and moves others to new facts: a `Revision` of `revising.py`.
local function revise(record, revision)
  local left, first, order = revision.left, revision.statements[1], record.scope.prefix .. Key.order
  unlist_times(record)
  if revision.is_redated and first.at > record.at then
    record.at, record.skew = first.at, first.skew ~= 0 and first.skew or nil
    find_free_time(record)
    call('ZADD', order, int(record.at), listing(record))
  end
  unfold(record).author, record.labels, record.body = left.author, left.labels, left.body
  record.occurred = revision.occurred ~= created(record) and revision.occurred or nil
  repost(record, left.terms)
  set_statements(record, revision.statements)
  if not first then
    list_times(record)
  end
  for _, part in ipairs(revision.parts) do
    split_off(part)
  end
end
