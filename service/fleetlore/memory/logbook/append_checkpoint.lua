-- include: statements
local consent, present, logbook = read_person(user)
if generation ~= present then
  return refuse('generation')
end

-- A checkpoint's key lasts as long as its logbook. A brief copy outlives drop_space.
once_key = once_key .. int(generation)
local kept = call('HGET', logbook.prefix .. Key.replies, key_digest) or meta.epoch and call('GET', once_key)
if kept then
  return replay_of(kept)
elseif automatic and consent ~= 'on' then
  return refuse('consent', consent)
elseif check_fences() then
  return check_fences()
end

local known = call('HGET', logbook.prefix .. Key.lookup, new.lookup)
if not known and over_quota(1) then
  return refuse('quota')
end
local at = stamp()
if not known then
  save_person(user, consent, generation)
  add(logbook, new, at)
else
  local saved = find(known)
  if sensitivity ~= '' then
    raise_flag(saved, sensitivity)
  end
  -- This save must outlive the erasure of an earlier one. It says the same, so it shares the wording.
  new.body = unfold(saved).body
  date(new, at)
  if may_restate(saved, new) then
    restate(saved, new)
  end
end
local reply = known and known .. ' already_known' or new.id .. ' saved'
call('HSET', logbook.prefix .. Key.replies, key_digest, arguments_digest .. ' ' .. reply)
return done_briefly(reply)
