return math.max(now, meta.clock or 0)
