-- A fact or checkpoint that was stated in more than one way. The record shows them as one: the first one's author
-- and wording, and everyone's labels. Its hash has a field for each statement, `Statement` in `store/records.py`:
--   author alias \n labels \n body, or '' for the record's own  ->  at occurred expires skew first asserted
-- and also '@' and each author, and the fields `count` and `version`. An alias is a kept scratch record's id.
-- include: remove
local NAMED, MOST = 1000, 2000

local function statements_of(fact)
  return base .. Key.statements .. fact.id
end

local function version_of(fact)
  return has(fact, Flag.restated) and tonumber(call('HGET', statements_of(fact), 'version')) or 0
end

local function has_stater(fact, author)
  return has(fact, Flag.restated) and call('HEXISTS', statements_of(fact), '@' .. author) == 1
end

-- The labels of both, or nothing if they would be too many. Of two values of a metadata field, the second's wins.
local function joined(labels, more)
  local tags, metadata, places, bytes = {}, {}, {}, 1
  for label in (labels .. '\t' .. more):gmatch('[^\t]+') do
    local name = label:match('^{[^\r]*')
    local list = name and metadata or tags
    places[name or label] = places[name or label] or #list + 1
    list[places[name or label]] = label
  end
  local count = #tags
  for i, label in ipairs(metadata) do
    tags[count + i], bytes = label, bytes + #label - 2
  end
  return count <= Const.MAX_TAGS and #metadata <= Const.MAX_FIELDS and bytes <= Const.MAX_METADATA and table.concat(tags, '\t')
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

-- Tells drop_space to look for statements among a scope's records.
local function note_statements(scope)
  if not scope.restated then
    set(scope, 'restated', 1)
  end
end

-- Says whether it took the place of the same statement.
local function put_statement(fact, said)
  local key, field = statements_of(fact), statement_field(fact, said)
  local first, last = (call('HGET', key, field) or ''):match('^%S+ %S+ %S+ %S+ (%d+) ?(%d*)')
  local times = format('%d %d %d %d %d %d', said.at, said.occurred or created(said), said.expires or 0, said.skew or 0,
    first or said.first or created(said), math.max(asserted(said), tonumber(last or '') or 0))
  local added = call('HSET', key, field, times)
  call('HSET', key, '@' .. said.author, '')
  widen_traits(fact, said)
  call('HINCRBY', key, 'count', added)
  call('HINCRBY', key, 'version', 1)
  if said.alias then
    call('HSET', base .. Key.aliases, said.alias, fact.id)
  end
  note_statements(fact.scope)
  return added == 0
end

-- When the last of a fact's statements expires, if they all do.
local function last_expiry(fact)
  local last = 0
  for _, times in ipairs(call('HVALS', statements_of(fact))) do
    local expires = times:match('^%S+ %S+ (%d+)')
    if expires == '0' then
      return nil
    end
    last = math.max(last, expires or 0)
  end
  return last
end

-- Whether a fact has room for `said`, a draft of the same fact.
local function may_restate(fact, said)
  said.joined = said.labels == unfold(fact).labels and said.labels or joined(fact.labels, said.labels)
  if not said.joined or not has(fact, Flag.restated) then
    return said.joined
  end
  local key = statements_of(fact)
  local count = tonumber(call('HGET', key, 'count') or 0)
  if count >= NAMED and call('HEXISTS', key, statement_field(fact, said)) == 0 then
    said.author, said.labels, said.body = '', table.concat(tags_in(said.labels), '\t'), fact.body
  end
  return count < MOST or call('HEXISTS', key, statement_field(fact, said)) == 1
end

-- Adds a statement that `may_restate` has allowed. The fact lasts as long as any of its statements does.
local function restate(fact, said)
  local is_repeat = statement_field(fact, said) == statement_field(fact, fact)
  -- A forget that is still searching spares only the statements that it can see were made later.
  if is_repeat and not has(fact, Flag.restated) and not meta.searching then
    fact.expires = said.expires
  else
    if not has(fact, Flag.restated) then
      put_statement(fact, fact)
      fact.flags = fact.flags .. Flag.restated
    end
    if put_statement(fact, said) and said.expires then
      fact.expires = last_expiry(fact)
    else
      fact.expires = fact.expires and said.expires and math.max(fact.expires, said.expires)
    end
  end
  fact.asserted = math.max(asserted(fact), asserted(said))
  if said.joined ~= fact.labels then
    fact.labels, fact.spans = said.joined, fact.spans .. post(fact, missing_terms(fact, fact.spans, said.terms))
  end
  if occurred(said) > (fact.restated or occurred(fact)) then
    fact.restated = occurred(said)
  end
  save(fact)
  list_times(fact)
  note('restated', fact, said.author)
end

local function drop_alias(field)
  local alias = field:match('^%S* (%S+)\n')
  if alias then
    call('HDEL', base .. Key.aliases, alias)
  end
end

local function drop_statements(fact)
  for _, field in ipairs(call('HKEYS', statements_of(fact))) do
    drop_alias(field)
  end
  call('UNLINK', statements_of(fact))
end

-- Takes out some statements. `revision` is a `Revision` of `memory/facts/statements.py`.
local function withdraw(fact, revision)
  local key, left = statements_of(fact), revision.left
  for _, field in ipairs(revision.fields) do
    call('HINCRBY', key, 'count', -call('HDEL', key, field))
    drop_alias(field)
  end
  for _, author in ipairs(revision.authors) do
    call('HDEL', key, '@' .. author)
  end
  call('HINCRBY', key, 'version', 1)
  unlist_times(fact)
  unfold(fact).author, fact.labels, fact.body = left.author, left.labels, left.body
  fact.occurred, fact.restated, fact.expires = tonumber(left.occurred), revision.restated, revision.expires
  repost(fact, left.terms)
  list_times(fact)
  note('withdrawn', fact)
end
