-- Adds a word to the reply that is kept for an idempotency key, unless a concurrent try has.
-- In: once (2), the reply as it was, the word.
-- include: once
if call('GET', once_key) == ARGV[2] .. ' ' .. ARGV[3] then
  allow_when_full()
  call('APPEND', once_key, ' ' .. ARGV[4])
end
