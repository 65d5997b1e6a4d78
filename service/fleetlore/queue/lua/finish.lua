local FAILURE_MS = 24 * 3600 * 1000
-- Well inside the default idempotency window, since a try that timed out may have written.
local RETRY_WINDOW_MS = 12 * 3600 * 1000
local call, queue = redis.call, KEYS[1]

local function int(number)
  return string.format('%d', number)
end

local function for_all(command, key, members)
  if #members > 0 then
    call(command, key, unpack(members))
  end
end

local function list_failure(job)
  if job.fate == 'expired' and call('EXISTS', names.result .. job.id) == 1 then
    return
  end
  call('SET', names.result .. job.id, job.result, 'PX', FAILURE_MS)
  call('ZADD', names.failed, int(now), job.id)
  call('PEXPIRE', names.failed, FAILURE_MS)
  call('ZREMRANGEBYSCORE', names.failed, '-inf', int(now - FAILURE_MS))
  call('ZREMRANGEBYRANK', names.failed, 0, -most_failures - 1)
end

local function keep_until(job, due)
  call('PEXPIRE', names.payload .. job.id, RETRY_WINDOW_MS, 'LT')
  call('ZADD', queue, 'XX', int(due), job.id)
end

local claims, held, spent = {}, {}, {}
for i, job in ipairs(endings) do
  claims[i] = names.claim .. job.id
end
for i, holder in ipairs(call('MGET', unpack(claims))) do
  local job = endings[i]
  if holder == job.token then
    held[#held + 1], spent[#spent + 1] = job, claims[i]
    spent[#spent + 1] = job.fate ~= 'postponed' and names.tries .. job.id or nil
    spent[#spent + 1] = job.fate ~= 'postponed' and job.fate ~= 'kept' and names.payload .. job.id or nil
  end
end
if #held == 0 then
  return
end
-- Deleting first lets the rest into a full Redis, so that what was done is acknowledged.
call('DEL', unpack(spent))

local answered, done, gone = {}, {}, {}
for _, job in ipairs(held) do
  if job.fate == 'postponed' then
    keep_until(job, job.due)
  elseif job.fate == 'done' then
    call('SET', names.result .. job.id, job.result, 'PX', int(keep_results))
    answered[#answered + 1], done[#done + 1], gone[#gone + 1] = job.id, job.id, job.id
  elseif job.fate == 'kept' then
    list_failure(job)
    -- It comes due again once its payload has expired, which lets a worker note the erasure.
    keep_until(job, now + RETRY_WINDOW_MS + 60000)
    answered[#answered + 1] = job.id
  else
    list_failure(job)
    answered[#answered + 1], gone[#gone + 1] = job.id, job.id
  end
end
for_all('ZREM', names.aborts, answered)
for_all('ZREM', names.failed, done)
for_all('ZREM', queue, gone)
-- Even a job that succeeds may hold text that was not stored, or is erased already.
if names.erasures and #gone > 0 then
  call('INCR', names.erasures)
end
