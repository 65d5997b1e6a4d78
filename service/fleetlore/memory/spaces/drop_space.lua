-- include: memory/erasure/receipts replies
-- An unfinished restore in place has used the next epoch, which goes too.
local epoch, prefix, name = int((meta.epoch or 0) + (meta.staged and 2 or 1)), shard()
local steps = meta.dropping and (meta.steps or 0) or Const.STEPS -- a migration may have to finish an earlier drop
call('DEL', root, root .. Key.staged)
-- `dropping` is the oldest epoch that may still have keys.
call('HSET', root, 'format', Const.FORMAT, 'steps', steps, 'epoch', epoch, 'dropping', meta.dropping or meta.epoch or '0')
call('HSET', root, 'dropped', int(now), 'skew', int(skew), 'analyzer', Const.ANALYZER)
call('HSET', root, 'dropped_window', math.min(reply_window(), RETRY_SECONDS))
call('HSET', root, 'fenced', int(math.max(queued or now - skew, meta.fenced or 0))) -- with no fences, it stops every earlier job
call('SREM', prefix .. Key.spaces, name)
meta.epoch, base = epoch, root .. epoch .. ':'
schedule('free_replies')
schedule('drop_epochs ' .. receipt)
return done(update_receipt(receipt, tonumber(meta.records or 0), 1))
