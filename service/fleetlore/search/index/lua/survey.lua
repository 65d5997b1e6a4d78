-- What a read has to know of a space before it can rank: see `search/index/survey.py`.
-- include: edits
local CHANGES_NO_READ = { clock = true, records = true, replays = true, fenced = true, unfenced = true }
local MOST_BYTES = 500000

-- The scopes that are open and hold something. Two looks have the same `mark` only if nothing changed between them.
local function look(request)
  local consent, generation, logbook = read_person(request.user)
  local marks, open = { consent .. generation }, {}
  for name, value in pairs(meta) do
    marks[#marks + 1] = not CHANGES_NO_READ[name] and name .. '=' .. value or nil
  end
  table.sort(marks)

  local function consider(scope, is_use)
    if scope and not is_closed(scope) then
      if is_use and scope.idle then -- a partition that is being read is not idle
        allow_when_full()
        set(scope, 'used', math.max(now, scope.used))
      end
      if scope.count > 0 then
        local position, last = last_edits(scope, 1)
        scope.mark = format('<%s %d %d %d %d %d %d %d %s>', scope.id, scope.count, scope.length, scope.next,
          scope.saved or 0, scope.dated or 0, scope.asked or 0, position, last)
        open[#open + 1], marks[#marks + 1] = scope, scope.mark
      end
    end
  end

  for _, name in ipairs(request.partitions) do
    consider(find_partition(name), true)
  end
  consider(request.with_logbook and logbook)
  for _, id in ipairs(request.others) do
    consider(open_scope(id))
  end
  return { mark = table.concat(marks, ' '), open = open, consent = consent, generation = generation, with_traits = request.with_traits }
end

-- The parts of a scope's last block that the caller is likely to lack, since that is where writes go.
local function likely_parts(scope, buckets, with_traits, known)
  local parts, has_changed = {}, buckets ~= '' and not known:find(scope.mark, 1, true)
  if scope.wide then
    for bucket in buckets:gmatch('..') do
      parts[#parts + 1] = bucket
    end
    parts[#parts + 1] = with_traits and has_changed and Key.traits or nil
  elseif has_changed then
    parts = { Key.postings, Key.levels, Key.traits }
  end
  return parts
end

-- A `Survey`, and then some keys of the index with their strings. `known` is the mark of the caller's last one.
local function survey(seen, buckets, known)
  local rows, strings, bytes = {}, {}, 0
  for _, scope in ipairs(seen.open) do
    local blocks = call('HKEYS', scope.prefix .. Key.blocks)
    if #blocks > 0 then
      local position, tail = last_edits(scope, scope.wide and 128 or 16)
      rows[#rows + 1] = { scope.id, scope.count, scope.length, blocks, scope.dated or 0, scope.name or '',
        scope.asked or 0, scope.next, scope.saved or 0, position, tail, select(2, shard()), meta.epoch or 0 }
      local prefix = format('%s%d:', scope.prefix, (scope.next - 1 - (scope.next - 1) % scope.size) / scope.size)
      for _, part in ipairs(likely_parts(scope, buckets, seen.with_traits, known)) do
        if bytes < MOST_BYTES then
          local value = call('GET', prefix .. part) or ''
          strings[#strings + 1], bytes = { prefix .. part, value }, bytes + #value
        end
      end
    end
  end
  return { { seen.mark, call('HGETALL', root), now - skew, seen.consent, seen.generation, rows }, strings }
end
