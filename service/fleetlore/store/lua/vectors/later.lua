-- Puts off a space's embedding task. A job that names itself also gives up its claim.
-- In: job or '', for how many ms. Out: 0 if that job's claim was void, and nothing changed; else 1.
-- include: work
allow_when_full()
if ARGV[1] ~= '' then
  if call('HGET', base .. Key.embedding, 'job') ~= ARGV[1] then
    return 0
  end
  call('HDEL', base .. Key.embedding, 'job', 'claimed')
end
postpone('embed', now + ARGV[2] * 1000)
return 1
