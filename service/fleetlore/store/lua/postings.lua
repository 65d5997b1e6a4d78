-- Writing the index; `search/index/layout.py` has the layout of terms and postings.
-- A span says where a record's postings went: bucket (2 bytes), first posting (3) and how many (1).
-- So erasing them needs no search and no tokenizer.
-- include: records work edits
local char, sub, floor = string.char, string.sub, math.floor

local function block_prefix(record)
  return format('%s%d:', record.scope.prefix, floor(record.number / record.scope.size))
end

local function posting_offset(record)
  local offset = record.number % record.scope.size
  return char(offset % 256, floor(offset / 256) + (has(record, Flag.follows) and 128 or 0))
end

-- The record's length, which each of its terms carries.
local function length_in(terms)
  return terms:byte(8) or 0
end

-- A command for each bucket, not for each term, which bounds what a long record costs.
local function post_by_bucket(prefix, offset, terms)
  local runs, buckets, spans = {}, {}, {}
  local function flush(bucket)
    local run = runs[bucket]
    local first = (call('APPEND', prefix .. bucket, run) - #run) / 8
    spans[#spans + 1] = bucket .. char(first % 256, floor(first / 256) % 256, floor(first / 65536), #run / 8)
    runs[bucket] = ''
  end
  for bucket, term in terms:gmatch('(..)(......)') do
    if not runs[bucket] then
      buckets[#buckets + 1] = bucket
    elseif #runs[bucket] == 8 * 255 then
      flush(bucket)
    end
    runs[bucket] = (runs[bucket] or '') .. term .. offset
  end
  for _, bucket in ipairs(buckets) do
    flush(bucket)
  end
  return table.concat(spans)
end

-- Makes `terms` find `record`, and gives their spans.
local function post(record, terms, is_new)
  if not is_new and terms ~= '' then
    log_edit(record.scope, record.number, Edit.gained)
  end
  local prefix, offset, spans = block_prefix(record), posting_offset(record), {}
  if record.scope.wide and #terms > 8 * 1024 then
    return post_by_bucket(prefix, offset, terms)
  elseif record.scope.wide then
    local count = 0
    for bucket, term in terms:gmatch('(..)(......)') do
      local first = call('APPEND', prefix .. bucket, term .. offset) / 8 - 1
      count = count + 2
      spans[count - 1] = bucket
      spans[count] = char(first % 256, (first % 65536 - first % 256) / 256, (first - first % 65536) / 65536, 1)
    end
  else
    for i = 1, #terms, 8 * 255 do
      local run = sub(terms, i, i + 8 * 255 - 1):gsub('..(......)', '%1' .. offset:gsub('%%', '%%%%'))
      record.posted_to = call('APPEND', prefix .. Key.postings, run)
      local first = (record.posted_to - #run) / 8
      spans[#spans + 1] = Key.postings .. char(first % 256, floor(first / 256) % 256, floor(first / 65536), #run / 8)
      if first == 0 then
        expire_natively(record.scope, prefix .. Key.postings)
      end
    end
  end
  return table.concat(spans)
end

-- The bucket, first posting and number of postings of the span at byte `i`.
local function read_span(spans, i)
  local low, middle, high, count = spans:byte(i + 2, i + 5)
  return sub(spans, i, i + 1), low + middle * 256 + high * 65536, count
end

local function zero_postings(key, first, count)
  call('SETRANGE', key, int(first * 8), string.rep('\0', count * 8))
end

-- A record `is_repeat` if it merges into an entry that had all its terms, so that no search by words can miss it.
local function unpost(record, spans, is_repeat)
  local prefix, offset = block_prefix(record), posting_offset(record)
  if spans ~= '' then
    log_edit(record.scope, record.number, Edit.lost, bit_of(is_repeat))
  end
  for i = 1, #spans, 6 do
    local bucket, first, count = read_span(spans, i)
    -- If the key was lost or has expired, the place is empty or another record's.
    if call('GETRANGE', prefix .. bucket, int(first * 8 + 6), int(first * 8 + 7)) == offset then
      zero_postings(prefix .. bucket, first, count)
    end
  end
end

-- Takes up to `most` spans off a record that has more than that, and says whether it had.
local function unpost_some(record, most)
  local spans = unfold(record).spans
  if #spans > 6 * most then
    unpost(record, sub(spans, -6 * most))
    record.spans = sub(spans, 1, -6 * most - 1)
    save(record)
    return true
  end
end

-- The terms that `spans` hold, as `post` takes them, and how many postings the spans count.
local function posted_terms(record, spans)
  local prefix, offset, terms, total = block_prefix(record), posting_offset(record), {}, 0
  for i = 1, #spans, 6 do
    local bucket, first, count = read_span(spans, i)
    for posting in call('GETRANGE', prefix .. bucket, int(first * 8), int((first + count) * 8 - 1)):gmatch('........') do
      terms[#terms + 1] = sub(posting, 7) == offset and bucket .. sub(posting, 1, 6) or nil
    end
    total = total + count
  end
  return table.concat(terms), total
end

-- Those of `terms` that `spans` lack, and whether the spans hold nothing else.
local function missing_terms(record, spans, terms)
  local posted, total = posted_terms(record, spans)
  local from, held, missing = record.scope.wide and 1 or 3, {}, {}
  for term in posted:gmatch('........') do
    held[sub(term, from, 6)] = term:byte(7)
  end
  for term in terms:gmatch('........') do
    local frequency = held[sub(term, from, 6)]
    missing[#missing + 1], total = not frequency and term or nil, total - bit_of(frequency == term:byte(7))
  end
  return table.concat(missing), total == 0
end

local function is_posted(record, spans, terms)
  local missing, exact = missing_terms(record, spans, terms)
  return exact and missing == ''
end

-- Indexes a record by exactly these terms, and gives the new spans. An erased posting's space is never
-- reused, so the old postings stay if all of them are still right.
local function post_again(record, spans, terms)
  local missing, exact = missing_terms(record, spans, terms)
  if exact then
    return spans .. post(record, missing)
  end
  unpost(record, spans)
  return post(record, terms)
end

local function drop_postings(prefix, wide)
  local digits = Const.BUCKET_DIGITS
  call('UNLINK', prefix .. Key.postings, prefix .. Key.levels, prefix .. Key.traits)
  for first in (wide and digits or ''):gmatch('.') do
    local keys = {}
    for second in digits:gmatch('.') do
      keys[#keys + 1] = prefix .. first .. second
    end
    call('UNLINK', unpack(keys))
  end
end

-- The offset in its block of the record that a posting names, unless the posting is erased.
local function posted_offset(key, number)
  local posting = call('GETRANGE', key, int(number * 8), int(number * 8 + 7))
  return #posting == 8 and posting ~= string.rep('\0', 8) and posting:byte(7) + posting:byte(8) % 128 * 256
end

-- A block's count is its dead records, plus 65,536 for each number that it left unused.
local function read_block(scope, count)
  return count % 65536, scope.size - floor(count / 65536)
end

-- Asks a worker to move the surviving records out of a full block that is mostly dead. The journal is left
-- alone, since merging relies on the order of its numbers.
local function consider_compacting(scope, block, count)
  local dead, size = read_block(scope, count)
  if dead >= size * 7 / 8 and scope.kind ~= Kind.journal then
    schedule(format('compact %s %d', scope.id, block))
  end
end

local function take_number(scope)
  local number = scope.next
  if number % scope.size == 0 then
    local block = number / scope.size
    call('ZADD', base .. Key.scopes, 0, scope.id)
    call('HSET', scope.prefix .. Key.blocks, int(block), 0)
    log_edit(scope, number, Edit.opened)
    consider_compacting(scope, block - 1, tonumber(call('HGET', scope.prefix .. Key.blocks, int(block - 1)) or 0))
  end
  scope.next = number + 1
  return number
end

-- A narrow block of long records ends early, so that one survivor cannot hold on to megabytes of zeros.
local function end_block_if_long(record)
  local scope = record.scope
  local unused = -scope.next % scope.size
  if (record.posted_to or 0) > 131072 and unused > 0 then
    call('HINCRBY', scope.prefix .. Key.blocks, int(floor(record.number / scope.size)), int(unused * 65536))
    scope.next = scope.next + unused
  end
end
