-- A record's last 128 warrants are lines of "time @grader digest json", under its id; a 'w' before the digest
-- says that it counted. Format 1 has only the time and the JSON. Under the id and '#' lie the digests that have
-- counted, so that each does once.
-- include: records
local function warrants_on(record)
  return call('HGET', record.scope.prefix .. Key.warrants, record.id) or ''
end

local function save_warrants(record, field, value)
  if value == '' then
    call('HDEL', record.scope.prefix .. Key.warrants, field)
  else
    put(record.scope, Key.warrants, field, value)
  end
end

local function cited_on(record)
  return call('HGET', record.scope.prefix .. Key.warrants, record.id .. '#') or ''
end

local function has_cited(record, digest)
  return cited_on(record):find(digest, 1, true)
end

-- Notes the digests of warrants that have counted, so that none counts twice. The last 1,000 are kept.
local function cite_on(record, digests)
  if digests and digests ~= '' then
    save_warrants(record, record.id .. '#', (cited_on(record) .. digests):sub(-11000))
  end
end

local function uncite(record, digest)
  save_warrants(record, record.id .. '#', (cited_on(record):gsub(digest:gsub('%p', '%%%0'), '')))
end

local function keep_warrants(record, lines)
  local kept, ends = warrants_on(record) .. lines, { 0 }
  while ends[#ends] < #kept do
    ends[#ends + 1] = kept:find('\n', ends[#ends] + 1, true)
  end
  save_warrants(record, record.id, kept:sub(ends[math.max(1, #ends - 128)] + 1))
end

local function warrant_line(verdict, json)
  return format('%d @%s %s%s ', verdict.at, verdict.grader, verdict.counted and 'w' or '', verdict.digest) .. json .. '\n'
end

-- Removes the line of the verdict given at a time, and gives its JSON.
local function take_warrant(record, at)
  local kept = warrants_on(record)
  local first = ('\n' .. kept):find(format('\n%d @', at), 1, true)
  if first then
    local json, rest = kept:match('^%S+ %S+ %S+ ([^\n]*)\n()', first)
    save_warrants(record, record.id, kept:sub(1, first - 1) .. kept:sub(rest))
    return json
  end
end

-- The JSON of a verdict's warrant. A repeated warrant has no line of its own, so it is found by its digest.
local function warrant_json(kept, verdict)
  local own = ('\n' .. kept):find(format('\n%d @', verdict.at), 1, true)
  local other = not own and kept:find(verdict.digest .. ' "', 1, true)
  return own and kept:match('^%S+ %S+ %S+ ([^\n]*)', own) or other and kept:match('^%S+ ([^\n]*)', other)
end
