-- Reads a page of what a space holds besides records.
-- In: the table, a cursor, and for replies the logbook. Out: {next cursor, row, ...}; each reader says what a row is.
-- include: scopes
local function page(command, key, row, pattern)
  local scanned = call(command, key, ARGV[2], 'MATCH', pattern or '*', 'COUNT', 100)
  local found = { scanned[1] }
  for i = 1, #scanned[2], 2 do
    found[#found + 1] = row(scanned[2][i], scanned[2][i + 1])
  end
  return found
end

local function pair(field, value)
  return { field, value }
end

local readers = {}

-- {"forget <receipt>", _}
function readers.searches()
  return page('ZSCAN', base .. Key.work, pair, 'forget *')
end

-- {user, "consent generation"}
function readers.people()
  return page('HSCAN', base .. Key.people, pair)
end

-- {the key's digest, "arguments id status"}
function readers.replies()
  return page('HSCAN', open_scope(ARGV[3]).prefix .. Key.replies, pair)
end

-- {session, when it may be used again}
function readers.closed_sessions()
  return page('HSCAN', base .. Key.closed_sessions, function(session)
    return { session, tonumber(call('ZSCORE', base .. Key.work, 'retire_session ' .. session) or now) }
  end)
end

-- {scope, its state, its tombstone counts, when it closed or 0, records that expired or idled out but are not yet counted}
function readers.partitions()
  return page('HSCAN', base .. Key.partitions, function(name, id)
    local scope = open_scope(id)
    local live = scope.closed and 0 or live_count(scope)
    local closed = is_closed(scope) and (scope.closed or scope.used + scope.idle)
    return {
      id, call('HGETALL', scope.prefix .. Key.state), call('HGETALL', base .. Key.tally .. name), closed or 0,
      scope.closed and 0 or scope.count - live, closed and live or 0,
    }
  end)
end

return readers[ARGV[1]]()
