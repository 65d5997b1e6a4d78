-- include: traits
local scope, found, PAGE = open_scope(scope_id), {}, 2048
local written = { scope.prefix .. Key.order, int(since), int(math.min(latest + skew, 2 ^ 53)) }
local dated = { scope.prefix .. Key.dated, int(since - slack), int(latest + slack) }
local shared = { dated[1], '-inf', '-inf' }
local count = math.max(call('ZCOUNT', unpack(written)), call('ZCOUNT', unpack(dated)), call('ZCOUNT', unpack(shared)))
local function page(range)
  return call('ZRANGEBYSCORE', range[1], range[2], range[3], 'LIMIT', pages * PAGE, PAGE)
end

if narrow and count > PAGE then
  return { found, 1 }
end
for _, member in ipairs(page(written)) do
  local number = read_listing(member)
  found[#found + 1] = not (scope.dated and call('ZSCORE', dated[1], int(number))) and number or nil
end
for _, member in ipairs(page(dated)) do
  found[#found + 1] = (read_listing(member))
end
for _, member in ipairs(page(shared)) do
  local number = read_listing(member)
  found[#found + 1] = may_be_between({ scope = scope, number = number }, since, latest) and number or nil
end
return { found, bit_of(count > (pages + 1) * PAGE) }
