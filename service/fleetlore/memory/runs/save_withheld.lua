allow_when_full()
if #ids == 0 then
  return call('HDEL', base .. Key.withheld, agent)
end
return call('HSET', base .. Key.withheld, agent, format('%d %s', now - skew, table.concat(ids, ' ')))
