-- Checks that records can be found: by id, in order, by their lookup, and by exactly their terms.
-- In: mend, scope, then for each: number, its tags and entry as they were read, terms, its wording's terms.
-- include: audit
local scope = open_scope(ARGV[2])

local function read_span(spans, i)
  local low, middle, high, count = spans:byte(i + 2, i + 5)
  return sub(spans, i, i + 1), (low + middle * 256 + high * 65536) * 8, count * 8
end

local function is_posted(record, spans, terms)
  local prefix, offset, found, count = block_prefix(record), posting_offset(record), {}, 0
  for i = 1, #spans, 6 do
    local bucket, at, size = read_span(spans, i)
    for posting in call('GETRANGE', prefix .. bucket, int(at), int(at + size - 1)):gmatch('........') do
      found[(scope.wide and bucket or '') .. sub(posting, 1, 5) .. sub(posting, 7)], count = true, count + 1
    end
  end
  for term in terms:gmatch('........') do
    if not found[sub(term, scope.wide and 1 or 3, 7) .. offset] then
      return false
    end
  end
  return count * 8 == #terms
end

local function check_entry(record, terms)
  if fails(is_posted(record, record.spans, terms), 'index') then
    unpost(record, record.spans)
    record.spans = post(record, terms)
    save(record)
  end
  local order, member = scope.prefix .. Key.order, format('%d %s', record.number, record.id)
  if fails(call('ZSCORE', order, member), 'order') then
    call('ZADD', order, int(record.at), member)
  end
  local looked_up = record.lookup == '' or scope.kind == 'e' or look_up(scope, record.lookup)
  if fails(looked_up, 'lookup') then
    put(scope, Key.lookup, record.lookup, record.id)
  end
  local credit, offset = entry_credit(record), int(record.number % scope.size)
  local level = call('GETRANGE', block_prefix(record) .. Key.levels, offset, offset):byte() or 0
  if fails(level == level_of(credit), 'credit level') then
    set_level(record, credit)
  end
end

local function check_contribution(record, entry, tag_hashes, wording_terms)
  local group = base .. Key.group .. entry.id
  fails(call('ZSCORE', base .. Key.facets .. entry.id, record.id), 'merge')
  for _, facet in ipairs(facets_of(record, tag_hashes, wording_terms)) do
    local spans = call('HGET', group, '=' .. facet[1])
    fails(spans, 'merge')
    if spans and fails(is_posted(entry, spans, facet[2]), 'index') then
      unpost(entry, spans)
      call('HSET', group, '=' .. facet[1], post(entry, facet[2]))
    end
  end
end

for i = 3, #ARGV, 5 do
  local record = load(scope, ARGV[i])
  local entry = visible(record)
  if entry and unfold(record).tags == ARGV[i + 1] and record.entry == ARGV[i + 2] then
    local place = format('%s %d', scope.id, record.number)
    if fails(call('HGET', base .. Key.ids, record.id) == place, 'id') then
      call('HSET', base .. Key.ids, record.id, place)
    end
    if entry == record then
      check_entry(record, ARGV[i + 3])
    else
      check_contribution(record, entry, ARGV[i + 3], ARGV[i + 4])
    end
  end
end
return faults
