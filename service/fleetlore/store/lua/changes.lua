-- The space's feed: a stream of lines, `Noted` in `memory/changes/handlers.py`. An empty line begins it, so that
-- a reader can tell whether any have been dropped.
-- include: space
local actor = '' -- the agent on whose behalf the script runs
-- When the call was submitted, if it is a job.
local queued

local function note_change(change, id, kind, agent, reason)
  local limit, key = meta.change_limit or 'Default.change_limit', base .. Key.changes
  if limit ~= '0' then
    local at = math.max(now, meta.clock or 0) - skew
    local line = format('%d %s %s %s %s %s', at, change, id or '', kind or '', agent or actor, reason or '')
    -- Redis trims a long stream faster by up to a hundred at a time.
    if not call('XADD', key, 'NOMKSTREAM', 'MAXLEN', #limit > 4 and '~' or '=', limit, '*', '', line) then
      call('XADD', key, '*', '', '')
      call('XADD', key, 'MAXLEN', limit, '*', '', line)
    end
  end
end

local function note(change, record, agent, reason)
  note_change(change, record.id, record.scope.kind, agent, reason)
end
