-- include: view memory/facts/superseding search/index/lua/survey
if presumed then
  local seen = look(presumed.request)
  if seen.mark ~= presumed.mark or math.abs(now - skew - presumed.now) > Const.SECOND then
    return refuse('changed', survey(seen, presumed.buckets, presumed.mark))
  end
end

local since, latest = wanted.since, wanted.latest
local function within(time)
  return time and time >= since and time <= latest
end

-- A record with several statements always passes here, since Python tests each of its statements.
local function may_pass(entry)
  return has(entry, Flag.restated) or (within(occurred(entry)) or within(entry.restated) or seen_between(entry, since, latest))
    and (wanted.author == '' or entry.author == wanted.author or has_contributor(entry, wanted.author))
end

local found, bytes, current = {}, 0, epoch == tonumber(meta.epoch or 0)
for i, spot in ipairs(places) do
  local scope = open_scope(spot.scope)
  local there = current and load(scope, spot.number)
  local entry = visible(there or current and replacement(scope, spot.number))
  local fits = entry and may_pass(entry) and (not wanted.as_of or was_held(entry, wanted.as_of))
  local contributions = fits and wanted.is_filtered and has(entry, Flag.merged) and contributions_between(entry, since, latest, 0, first_page) or nil
  -- For an empty place, counts the scope's empty places. If the survey counted otherwise, a record may have
  -- moved.
  local vacant = not there and (current and scope.next > 0 and scope.next - scope.count or -1)
  found[i] = { fits and view(entry, wanted.is_filtered) or false, vacant, contributions }
  bytes = bytes + (fits and size_of(entry) + (wanted.is_filtered and entry.weight or 0) + 2000 * #(contributions or '') or 0)
  if bytes > 1000000 then
    break
  end
end
return found
