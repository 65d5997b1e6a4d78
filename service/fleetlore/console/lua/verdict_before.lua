-- include: space
local log = base .. Key.verdicts
if call('ZLEXCOUNT', log, '[' .. lowest, '(' .. below) <= count then
  return false
end
local rank = int(call('ZLEXCOUNT', log, '-', '(' .. below) - count)
return call('ZRANGE', log, rank, rank)[1]:sub(1, 14)
