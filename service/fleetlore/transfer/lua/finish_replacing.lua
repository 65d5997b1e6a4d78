-- include: transfer/lua/staging memory/erasure/receipts
if meta.backup == id then
  return
elseif not is_held_by(id) then
  return refuse('ended')
end
-- What belongs to the space itself, whatever it holds.
local KEPT = 'born skew salt dropped dropped_window'
local old, new = meta, fields(root .. Key.staged)
for name in KEPT:gmatch('%S+') do
  new[name] = old[name]
end
new.epoch, new.dropping = int((old.epoch or 0) + 1), old.dropping or old.epoch or '0'
new.steps = old.dropping and tonumber(old.steps or 0) == 0 and 0 or new.steps -- the migration has an earlier drop to finish
new.clock, new.fenced = int(math.max(old.clock + 0, new.clock + 0)), int(math.max(tonumber(old.fenced or 0), new.fenced + 0))

call('DEL', root, root .. Key.staged)
for name, value in pairs(new) do
  call('HSET', root, name, value)
end
meta, base = new, root .. new.epoch .. ':'
schedule('free_replies')
schedule('drop_epochs ' .. id)
update_receipt(id, tonumber(old.records or 0), 1)
