-- A scope's log of edits to its index, by which a process keeps its copy true: see `search/index/edit_log.py`.
-- A new record needs no entry, but for a block's first. An entry is 24 hex digits: the time, which tells
-- this history from one that a failover or a restore has undone, a record's number, an `Edit` and a level.
-- include: scopes
local ENTRY = 24

local function log_edit(scope, number, edit, level)
  local key = scope.prefix .. Key.edits
  local size = call('APPEND', key, format('%010x%010x%02x%02x', now % 2 ^ 40, number, edit, level or 0))
  local kept = math.min(64 + math.floor(scope.count / 16), Const.EDITS_KEPT) * ENTRY
  if size == ENTRY then
    expire_natively(scope, key)
  elseif size > 2 * kept then
    call('SET', key, call('GETRANGE', key, int(-kept), -1), 'KEEPTTL')
    set(scope, 'cut', (scope.cut or 0) + (size - kept) / ENTRY)
  end
end

-- How many entries there have ever been, and the last of them.
local function last_edits(scope, most)
  local key = scope.prefix .. Key.edits
  local tail = call('GETRANGE', key, int(-most * ENTRY), -1)
  return (scope.cut or 0) + (#tail < most * ENTRY and #tail or call('STRLEN', key)) / ENTRY, tail
end

local function edits_between(scope, first, stop)
  local cut = scope.cut or 0
  local entries = first >= cut and call('GETRANGE', scope.prefix .. Key.edits, int((first - cut) * ENTRY), int((stop - cut) * ENTRY - 1))
  return entries and #entries == (stop - first) * ENTRY and entries or ''
end
