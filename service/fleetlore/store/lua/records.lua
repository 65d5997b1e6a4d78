-- The record. It is one string, under its number in its scope:
--   id at author lookup entry flags length[ name=value ...] \n labels \n body \n spans
-- Where what follows the first line is long, it lies apart, under the number and '+', so that most scripts
-- never copy it. Labels are JSON between tabs, tags first and then metadata. The body is JSON. Neither is
-- ever decoded here. `store/records.py` names the flags and the optional values.
-- include: scopes
local LONG = 4096
local IS_TEXT = { group = true, editor = true, returner = true, ender = true, away = true, heirs = true }

local function parse(blob, scope, number)
  local id, at, author, lookup, entry, flags, length, optional, start =
    blob:match('^(%S+) (%d+) (%S*) (%S*) (%S*) (%S*) (%d+)([^\n]*)\n()')
  local record = {
    scope = scope, number = tonumber(number), id = id, at = tonumber(at), author = author,
    lookup = lookup, entry = entry, flags = flags, length = tonumber(length), blob = blob, start = start,
  }
  if optional ~= '' then
    for name, value in optional:gmatch(' (%a+)=(%S+)') do
      record[name] = IS_TEXT[name] and value or tonumber(value)
    end
  end
  return record
end

local function load(scope, number)
  local blob = call('HGET', scope.prefix .. Key.records, int(number))
  return blob and parse(blob, scope, number) or nil
end

local function lies_apart(record)
  return record.blob and record.start > #record.blob
end

local function whole(record)
  return lies_apart(record)
    and record.blob .. (call('HGET', record.scope.prefix .. Key.records, int(record.number) .. '+') or '\n{}\n')
    or record.blob
end

local function size_of(record)
  return lies_apart(record) and call('HSTRLEN', record.scope.prefix .. Key.records, int(record.number) .. '+')
    or #(record.blob or '')
end

-- Fills in the parts that only some scripts need.
local function unfold(record)
  if not record.body then
    local blob = whole(record)
    local labels_end = blob:find('\n', record.start, true)
    local body_end = blob:find('\n', labels_end + 1, true)
    record.labels = blob:sub(record.start, labels_end - 1)
    record.body = blob:sub(labels_end + 1, body_end - 1)
    record.spans = blob:sub(body_end + 1)
  end
  return record
end

local function save(record)
  local head = format('%s %d %s %s %s %s %d',
    record.id, record.at, record.author, record.lookup, record.entry, record.flags, record.length)
  if record.occurred or record.expires or record.restated or record.ended or record.skew or record.group or record.written
    or record.edited or record.away or record.asserted or record.version then
    for name in ('occurred asserted expires restated ended skew written edited returned round position version weight lapses'):gmatch('%a+') do
      head = record[name] and format('%s %s=%d', head, name, record[name]) or head
    end
    for name in ('group editor returner ender away heirs'):gmatch('%a+') do
      head = (record[name] or '') ~= '' and format('%s %s=%s', head, name, record[name]) or head
    end
  end
  local number, was_apart, rest = int(record.number), lies_apart(record), ''
  if record.body or not was_apart then
    rest = unfold(record).labels .. '\n' .. record.body .. '\n' .. record.spans
    if #rest > LONG then
      put(record.scope, Key.records, number .. '+', rest)
      rest = ''
    elseif was_apart then
      call('HDEL', record.scope.prefix .. Key.records, number .. '+')
    end
  end
  record.blob, record.start = head .. '\n' .. rest, #head + 2
  put(record.scope, Key.records, number, record.blob)
end

local function unsave(record)
  call('HDEL', record.scope.prefix .. Key.records, int(record.number), int(record.number) .. '+')
end

local function has(record, flag)
  return record.flags:find(flag, 1, true) ~= nil
end

local function raise_flag(record, flag)
  if not has(record, flag) then
    record.flags = record.flags .. flag
    save(record)
  end
end

local function tags_in(labels)
  local tags = {}
  for tag in ('\t' .. labels):gmatch('\t("[^\t]*)') do
    tags[#tags + 1] = tag
  end
  return tags
end

-- When the record was written, by Redis's clock as it was then.
local function created(record)
  return record.at - (record.skew or 0)
end

local function occurred(record)
  return record.occurred or created(record)
end

-- When the record's writer last stated it. For a job, that is when the job was submitted.
local function asserted(record)
  return record.asserted or created(record)
end

local function place_of(record)
  return format('%s %d', record.scope.id, record.number)
end

local function find(id)
  local place = call('HGET', base .. Key.ids, id)
  if not place then
    local present = call('HGET', base .. Key.aliases, id)
    place = present and call('HGET', base .. Key.ids, present)
  end
  if place then
    local scope, number = place:match('^(%S+) (%d+)$')
    return load(open_scope(scope), number)
  end
end

-- The id that a replaced learning had, and gets back if it returns. Any other id is itself.
local function live_id(id)
  return id:sub(1, #Const.REPLACED_ID) == Const.REPLACED_ID and id:sub(#Const.REPLACED_ID + 1) or id
end

-- The learning that has inherited a replaced one's credit, through up to eight replacements.
local function find_heir(id)
  for _ = 1, 8 do
    local past = find(Const.REPLACED_ID .. id)
    id = past and past.heirs and past.heirs:match('[^,]+')
    if not id or find(id) then
      return id and find(id) or nil
    end
  end
end

-- The id by which contributions refer to their entry: the id that the entry had at its first merge.
local function group_of(entry)
  return entry.group or entry.id
end

local function entry_of(contribution)
  return find(contribution.entry) or find('>' .. contribution.entry)
end

local function last_seen(entry)
  return tonumber(call('ZREVRANGE', base .. Key.facets .. group_of(entry), 0, 0, 'WITHSCORES')[2] or 0)
end

-- A merged entry is kept for as long as its latest contribution would be. A restore notes that as `written`
-- before the contributions arrive.
local function last_written(record)
  if not has(record, Flag.merged) then
    return record.written or record.at
  end
  return math.max(record.written or record.at, last_seen(record), call('HGET', base .. Key.merged .. group_of(record), 'written') or 0)
end

local function has_expired(record)
  local limit = cutoff(record.scope)
  if record.at <= limit and last_written(record) <= limit or record.expires and record.expires <= now then
    hold_time()
    return true
  end
end

-- What a reader sees for a record: itself, the entry it was merged into, or nothing if it is gone.
local function visible(record)
  if not record or has(record, Flag.gone) then
    return nil
  elseif record.entry ~= '' then
    local entry = entry_of(record)
    return entry and entry.entry == '' and visible(entry) or nil -- damage must not make a loop
  elseif not has_expired(record) and not is_closed(record.scope) then
    return record
  end
end

local function look_up(scope, lookup)
  local id = call('HGET', scope.prefix .. Key.lookup, lookup)
  return id and find(id)
end

local function is_listed(record)
  return record and visible(record) == record
end

local function is_pending(record)
  return record.scope.merging and call('ZSCORE', base .. Key.pending, record.id)
end

-- A record's member in its scope's order.
local function listing(record)
  return format('%d %s', record.number, record.id)
end

local function read_listing(member)
  local number, id = member:match('(%d+) ?(%S*)')
  return tonumber(number), id
end

-- The record that an `AsRead` of `store/records.py` names, unless it has changed since.
local function if_unchanged(read)
  local record = find(read.id)
  return visible(record) and record.scope.id == read.scope and record.number == read.number
    and record.blob:sub(1, record.start - 2) == read.head and unfold(record).labels == read.labels and record
end

local function statements_of(record)
  return base .. Key.statements .. record.id
end

local function end_of(row)
  local expires = tonumber(row:match('^%S+ %S+ (%d+)'))
  return expires == 0 and math.huge or expires
end

local function has_lapsed(row)
  return end_of(row) <= now
end

local function live_statements(record)
  local flat, live = call('HGETALL', statements_of(record)), {}
  for i = 1, #flat, 2 do
    if flat[i]:find('\n', 1, true) and not has_lapsed(flat[i + 1]) then
      live[#live + 1] = flat[i]
      live[#live + 1] = flat[i + 1]
    end
  end
  return live
end

-- `Stored` in `store/records.py`. A `brief` one has its statements only if its own labels are out of date.
local function stored(record, brief)
  local entry, is_stale = record.entry ~= '' and entry_of(record), record.lapses and record.lapses <= now
  if is_stale then
    hold_time()
  end
  local rows = (is_stale or not brief and has(record, Flag.restated)) and live_statements(record) or nil
  return { record.scope.id, record.number, whole(record), entry and entry.id or '', rows }
end

-- For two seconds, a recall that has read a key's old place can find its present value from there.
local function note_replacement(old)
  call('SET', format('%s%s%s:%d', root, Key.once, old.scope.id, old.number), old.lookup, 'PX', 2000)
end

local function replacement(scope, number)
  local lookup = call('GET', format('%s%s%s:%d', root, Key.once, scope.id, number))
  return lookup and look_up(scope, lookup)
end

-- Shows `visit` a page of a scope's live records and contributions, from number `first` to before `stop`.
-- `visit` may give the bytes that it read besides. Gives where to go on, or false at the end, and the bytes.
local function visit_page(scope, first, stop, visit)
  local block, bytes = math.huge, 0
  for _, live in ipairs(call('HKEYS', scope.prefix .. Key.blocks)) do
    if (live + 1) * scope.size > first then
      block = math.min(block, tonumber(live))
    end
  end
  stop = math.min(scope.next, stop or scope.next)
  local number = math.max(first, block * scope.size)
  local last = math.min(stop, number + 256)
  while number < last and bytes < 500000 do
    local record = load(scope, number)
    if visible(record) then
      bytes = bytes + size_of(record) + (record.weight or 0) + (visit(record) or 0)
    end
    number = number + 1
  end
  return number < stop and number, bytes
end
