return scan_rows('ZSCAN', base .. Key.fences, cursor, function(fence, time)
  return { tonumber(time), fence }
end, '*', 500)
