-- include: transfer/lua/staging
if is_held_by(id) then
  allow_when_full()
  hold_for(seconds)
end
