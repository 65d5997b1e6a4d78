-- include: transfer/lua/staging memory/spaces/settings fences
if is_held_by(id) then
  return 1
elseif meta.staged then
  allow_when_full()
  hold_for(0)
  return 0
end
local clock, unchecked = int(stamp()), int(unfenced())
call('HSET', root, 'staged', 1)
hold_for(seconds)
call('HSET', root .. Key.staged, 'format', Const.FORMAT, 'steps', Const.STEPS, 'analyzer', Const.ANALYZER, 'clock', clock,
  'backup', id, 'restoring', 0, 'origin', start.origin, 'origin_at', int(start.exported), 'fenced', unchecked, 'unfenced', unchecked)
enter_staged()
apply_settings(start.settings)
return 1
