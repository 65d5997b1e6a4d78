-- Adds one verdict to records.
-- In: once (2), grader, good and bad (millionths), the warrant's digest, its lower-case text and its JSON,
--     the bound agent and user, then ids.
-- Out: for each id, "entry,good,bad,warranted", or '' if it is missing, or '-' if its entry came before.
-- include: once credit
return each_write(function()
  local seen = replay()
  if seen then
    return seen
  end

  local grader, good, bad, digest = '@' .. ARGV[3], tonumber(ARGV[4]), tonumber(ARGV[5]), ARGV[6]
  local trusted = meta.graders and meta.graders:find(' ' .. ARGV[3] .. ' ', 1, true)
  local at = stamp()

  -- Keeps the warrant for audit, and says whether it is the first good verdict that cites it.
  local function cite(record, entry)
    local scope, key = record.scope, record.scope.prefix .. Key.warrants
    if good > 0 and (call('HGET', key, entry.id .. '#') or ''):find(digest, 1, true) then
      return false
    end
    local audit = (call('HGET', key, record.id) or '') .. format('%d ', at) .. ARGV[8] .. '\n'
    local _, lines = audit:gsub('\n', '\n')
    put(scope, Key.warrants, record.id, lines > 32 and audit:sub(audit:find('\n', 1, true) + 1) or audit)
    if good > 0 then
      cite_on(entry, digest)
      cite_on(record, record.id ~= entry.id and digest)
    end
    return good > 0
  end

  local function judge(record, entry)
    local warranted = digest ~= '' and ARGV[7] ~= record.id and ARGV[7] ~= entry.id and cite(record, entry) and good or 0
    local own = own_credit(record)
    local pooled = has(entry, 'e') and entry_credit(entry)
    -- Past a few hundred graders, new ones count in the total alone.
    local by_name = trusted or #(pooled or own) < 8192 or own:find('\n' .. grader .. ' ', 1, true)
    local function with_verdict(credit)
      credit = tally(credit, '*', good, bad, warranted)
      return by_name and tally(credit, grader, good, bad, warranted) or credit
    end
    local credit = with_verdict(own)
    put(record.scope, Key.credit, record.id, credit)
    if pooled then
      credit = with_verdict(pooled)
      call('HSET', base .. Key.group .. entry.id, 'credit', credit)
    end
    set_level(entry, credit)
    return format('%s,%s,%s,%s', entry.id, credit:match('(%d+) (%d+) (%d+)'))
  end

  local results, judged = {}, {}
  for i = 11, #ARGV do
    local record = find(ARGV[i])
    local entry = visible(record)
    if not entry or not in_reach(entry.scope, ARGV[9], ARGV[10]) then
      results[i - 10] = ''
    elseif judged[entry.id] then
      results[i - 10] = '-'
    else
      results[i - 10], judged[entry.id] = judge(record, entry), true
    end
  end
  return done(table.concat(results, ' '))
end)
