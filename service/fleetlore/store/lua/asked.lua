-- A scope's `asked` hash leads from a query's term to the records that last proved right for it: 5 bytes of
-- number, each above 127, and one of count.
-- include: postings
local RECORDS_A_TERM = 256
-- About how many commands' worth of work this script has spent on verdicts.
local ledger_work = 0

local function recounted(postings, number, change)
  local first = postings:find(number, 1, true)
  local count = math.min((first and postings:byte(first + 5) or 0) + change, 127)
  local others = first and sub(postings, 1, first - 1) .. sub(postings, first + 6) or postings
  return count > 0 and sub(others, -6 * (RECORDS_A_TERM - 1)) .. number .. char(count) or others
end

-- Counts each of some terms in (`sign` is 1) or out (-1).
local function recount_terms(entry, packed, sign)
  local terms, changes = {}, {}
  for term in packed:gmatch('....') do
    terms[#terms + 1] = not changes[term] and term or nil
    changes[term] = (changes[term] or 0) + sign
  end
  local key, n = entry.scope.prefix .. Key.asked, entry.number
  local number = char(128 + n % 128, 128 + floor(n / 2 ^ 7) % 128, 128 + floor(n / 2 ^ 14) % 128,
    128 + floor(n / 2 ^ 21) % 128, 128 + floor(n / 2 ^ 28) % 128)
  for first = 1, #terms, 500 do
    local saved, emptied = {}, {}
    for i, postings in ipairs(call('HMGET', key, unpack(terms, first, math.min(first + 499, #terms)))) do
      local term = terms[first + i - 1]
      postings = recounted(postings or '', number, changes[term])
      if postings == '' then
        emptied[#emptied + 1] = term
      else
        saved[#saved + 1] = term
        saved[#saved + 1] = postings
      end
    end
    if #saved > 0 then
      call('HSET', key, unpack(saved))
    end
    if #emptied > 0 then
      call('HDEL', key, unpack(emptied))
    end
  end
  ledger_work = ledger_work + #terms
end

-- Counts terms in or out, or leaves that to a worker if this script has done enough. While any counts are
-- waiting, removals wait too, so that no term is counted out before it was counted in.
local function index_terms(entry, packed, sign)
  local scope = entry.scope
  if packed == '' or scope.kind == Kind.replaced then
    return
  elseif #packed > 256 and ledger_work > 500 or sign < 0 and scope.uncounted then
    set(scope, 'uncounted', (scope.uncounted or 0) + 1)
    queue_purge(place_of(entry), (sign < 0 and '<' or '>') .. packed)
  else
    recount_terms(entry, packed, sign)
  end
end

-- Does a count that `index_terms` left to a worker. Says whether `item` was such a count.
local function index_later(scope, number, item)
  local sign, packed = item:match('^([<>])(.*)')
  if sign and scope.uncounted and not scope.closed then
    recount_terms({ scope = scope, number = tonumber(number) }, packed, sign == '<' and -1 or 1)
    if scope.uncounted > 1 then
      set(scope, 'uncounted', scope.uncounted - 1)
    else
      unset(scope, 'uncounted')
    end
  end
  return sign
end
