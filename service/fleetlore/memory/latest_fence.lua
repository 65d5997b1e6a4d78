-- include: fences
local latest = unfenced()
for _, time in ipairs(call('ZMSCORE', base .. Key.fences, unpack(fences))) do
  latest = math.max(latest, tonumber(time) or 0)
end
return latest
