-- include: fences
allow_when_full()
raise_fences({ fence }, math.min(latest, queued or now - skew))
-- By the space's clock: Redis's may have gone back since a verdict.
local began = stamp()
raise_fences(undoings, began - skew)
return done(int(began))
