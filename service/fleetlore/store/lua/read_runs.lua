-- include: runs
for i, number in ipairs(numbers) do
  numbers[i] = int(number)
end
local lines = #numbers > 0 and call('HMGET', base .. Key.runs, unpack(numbers)) or {}
for i = 1, #numbers do
  lines[i] = is_live(lines[i]) and lines[i] or false
end
return lines
