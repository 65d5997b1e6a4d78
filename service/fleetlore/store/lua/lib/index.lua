-- Writing the index; `store/index.py` has the layout of terms and postings.
-- A span says where a record's postings went: bucket (2 bytes), first posting (3) and how many (1).
-- So erasing them needs no search and no tokenizer.
-- include: records work
local char, sub, floor = string.char, string.sub, math.floor

local function block_prefix(record)
  return format('%s%d:', record.scope.prefix, floor(record.number / record.scope.size))
end

local function posting_offset(record)
  local offset = record.number % record.scope.size
  return char(offset % 256, floor(offset / 256) + (has(record, 'n') and 128 or 0))
end

-- Makes `terms` find `record`, and gives their spans.
local function post(record, terms)
  local prefix, offset, spans = block_prefix(record), posting_offset(record), {}
  if record.scope.wide then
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
      local first = (call('APPEND', prefix .. Key.postings, run) - #run) / 8
      spans[#spans + 1] = Key.postings .. char(first % 256, floor(first / 256) % 256, floor(first / 65536), #run / 8)
      if first == 0 then
        backstop(record.scope, prefix .. Key.postings)
      end
    end
  end
  return table.concat(spans)
end

-- A block that is mostly dead has its last records moved on. Expiry empties the other kinds.
local function consider_compacting(scope, block, dead)
  if dead >= scope.size * 7 / 8 and (scope.kind == 'f' or scope.kind == 'l' or scope.kind == 'c') then
    schedule(format('compact %s %d', scope.id, block))
  end
end

local function take_number(scope)
  local number = scope.next
  if number % scope.size == 0 then
    local block = number / scope.size
    call('ZADD', base .. Key.scopes, 0, scope.id)
    call('HSET', scope.prefix .. Key.blocks, int(block), 0)
    consider_compacting(scope, block - 1, tonumber(call('HGET', scope.prefix .. Key.blocks, int(block - 1)) or 0))
  end
  scope.next = number + 1
  return number
end
