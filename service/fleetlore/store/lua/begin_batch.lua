-- Ties a batch's idempotency key to its operations.
-- In: once (2).
-- include: once
local seen = replay()
if seen then
  return seen
end
allow_when_full() -- the batch may be one that frees memory
return done('')
