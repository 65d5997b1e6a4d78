-- include: runs
local state = call('HMGET', base .. Key.run_state, 'first', 'stop', 'agreement', 'spread')
local numbers = #terms > 0 and call('HMGET', base .. Key.run_terms, unpack(terms)) or {}
return { state[1] or 0, state[2] or 0, int(now - skew - run_lifetime()), state[3] or 0, state[4] or 0, numbers }
