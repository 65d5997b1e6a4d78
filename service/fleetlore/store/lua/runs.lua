-- Runs are numbered as they begin, and the oldest go first. Each is a line of `runs`, `Run` in `store/runs.py`:
--   name at agent user terms shown left_out marks expected predicted[ outcome:at:grader:marks:used ...]
-- `run-names` has their numbers. `run-terms` has, for each term of a query and for '@' and each agent whose
-- rules were on trial, the numbers of the latest reported runs. `run-state` has the range of numbers, and the
-- sums that say how well predictions have held.
-- include: work
local FOR_A_TERM, FOR_AN_AGENT = 512, 1000
local FIELDS = { 'name', 'at', 'agent', 'user', 'terms', 'shown', 'left_out', 'marks', 'expected', 'predicted' }

local function run_range()
  local range = call('HMGET', base .. Key.run_state, 'first', 'stop')
  return tonumber(range[1] or 0), tonumber(range[2] or 0)
end

local function run_lifetime()
  return math.ceil((meta.run_retention_days or Default.run_retention_days) * Const.DAY)
end

local function is_live(line)
  return line and tonumber(line:match(' (%d+)')) + run_lifetime() > now - skew
end

local function parse_run(line, number)
  local run, i = { number = number, reports = {} }, 0
  for field in (line .. ' '):gmatch('(%S*) ') do
    i = i + 1
    if FIELDS[i] then
      run[FIELDS[i]] = field
    else
      run.reports[#run.reports + 1] = field
    end
  end
  return run
end

local function load_run(number)
  local line = call('HGET', base .. Key.runs, int(number))
  return line and parse_run(line, number), is_live(line)
end

local function save_run(run)
  local parts = {}
  for i, name in ipairs(FIELDS) do
    parts[i] = run[name]
  end
  for _, report in ipairs(run.reports) do
    parts[#parts + 1] = report
  end
  call('HSET', base .. Key.runs, int(run.number), table.concat(parts, ' '))
end

local function find_run(name)
  local number = call('HGET', base .. Key.run_names, name)
  local run, live = load_run(tonumber(number or -1))
  return live and run or nil
end

local function read_report(packed)
  local outcome, at, grader, rest = packed:match('^(%d+):(%d+):([^:]*):(.*)$')
  return { packed = packed, outcome = tonumber(outcome), at = tonumber(at), grader = grader, marks = rest:match('%a*'), rest = rest }
end

-- Whether a grader counts now. Reads decide by `Rules`, since the policy may change.
local function trusts(who)
  local lists, own = call('HMGET', base .. Key.lists, '=trusted_graders', '=distrusted_graders'), ' ' .. who .. ' '
  return (#(lists[1] or '') <= 2 or lists[1]:find(own, 1, true)) and not (lists[2] or ''):find(own, 1, true)
end

local function lacks_warrant(is_good, is_warranted)
  return meta.credit_requires_warrant == 'true' and is_good and not is_warranted
end

-- Counts a run's latest trusted report into the sums (`sign` is 1), or out of them (-1).
local function calibrate(run, sign)
  for _, packed in ipairs(run.expected ~= '' and run.predicted ~= '0' and run.reports or {}) do
    local report = read_report(packed)
    if report.marks:find('t') then
      call('HINCRBY', base .. Key.run_state, 'agreement', int(sign * run.predicted * (report.outcome - run.expected)))
      call('HINCRBY', base .. Key.run_state, 'spread', int(sign * run.predicted * run.predicted))
      return
    end
  end
end

local function terms_of_run(run)
  local terms = {}
  for term in (run.marks:find('h') and '' or run.terms):gmatch('....') do
    terms[#terms + 1] = term
  end
  terms[#terms + 1] = run.marks:find('t') and '@' .. run.agent or nil
  return terms
end

local function post_run(run)
  local own, terms, longer = format(' %d ', run.number), terms_of_run(run), {}
  for i, numbers in ipairs(#terms > 0 and call('HMGET', base .. Key.run_terms, unpack(terms)) or {}) do
    if not (numbers and numbers:find(own, 1, true)) then
      local most = (terms[i]:sub(1, 1) == '@' and FOR_AN_AGENT or FOR_A_TERM) * (#own - 1)
      longer[#longer + 1] = terms[i]
      longer[#longer + 1] = ((numbers or ' ') .. own:sub(2)):sub(-most - 1):match(' .*')
    end
  end
  if #longer > 0 then
    call('HSET', base .. Key.run_terms, unpack(longer))
  end
  if not meta.outcomes then
    meta.outcomes = call('HSET', root, 'outcomes', 1)
  end
end

local function unpost_run(run)
  for _, term in ipairs(terms_of_run(run)) do
    local numbers = call('HGET', base .. Key.run_terms, term) or ''
    local first, last = numbers:find(format(' %d ', run.number), 1, true)
    if first and last - first + 1 == #numbers then
      call('HDEL', base .. Key.run_terms, term)
    elseif first then
      call('HSET', base .. Key.run_terms, term, numbers:sub(1, first) .. numbers:sub(last + 1))
    end
  end
end

-- Erases up to `most` runs that are past the policy's time or number. Gives the oldest that is left.
local function drop_old_runs(most)
  local first, stop = run_range()
  for _ = 1, most do
    local run, live = load_run(first)
    if first >= stop or live and stop - first <= tonumber(meta.run_limit or Default.run_limit) then
      return run
    elseif run then
      unpost_run(run)
      calibrate(run, -1)
      call('HDEL', base .. Key.runs, int(first))
      if call('HGET', base .. Key.run_names, run.name) == int(first) then
        call('HDEL', base .. Key.run_names, run.name)
      end
    end
    first = call('HINCRBY', base .. Key.run_state, 'first', 1)
  end
  return false, true
end

local function add_run(run)
  run.number = call('HINCRBY', base .. Key.run_state, 'stop', 1) - 1
  call('HSET', base .. Key.run_names, run.name, int(run.number))
  save_run(run)
  if run.number == run_range() then
    schedule('expire_runs', run.at + skew + run_lifetime())
  end
  drop_old_runs(2)
end
