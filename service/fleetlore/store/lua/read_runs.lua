-- include: runs
local fields, oldest = {}, now - skew - run_lifetime()
for number in numbers:gmatch('%d+') do
  fields[#fields + 1] = number
end
local lines = #fields > 0 and call('HMGET', base .. Key.runs, unpack(fields)) or {}
for i, line in pairs(lines) do
  lines[i] = line and tonumber(line:match(' (%d+)')) > oldest and line
end
return lines
