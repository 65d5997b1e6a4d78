-- include: space
local log, sample = base .. Key.verdicts, {}
local first, count = call('ZLEXCOUNT', log, '-', '(' .. lowest), call('ZLEXCOUNT', log, '[' .. lowest, '(' .. below)
local size = math.min(count, most)
for i = 1, size do
  local rank = int(first + math.floor((i - 0.5) * count / size))
  sample[i] = call('ZRANGE', log, rank, rank)[1]
end
return { count, sample }
