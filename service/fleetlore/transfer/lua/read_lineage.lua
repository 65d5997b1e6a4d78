-- include: fences
local born = tonumber(meta.born or 0)
-- Format 1 did not note when a space was dropped.
local dropped = meta.dropped or meta.epoch and not meta.origin and (meta.born or now) or 0
return { born - skew, dropped - skew, unfenced(), meta.origin or false, meta.origin_at or 0 }
