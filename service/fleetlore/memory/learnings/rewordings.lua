-- Tells from a list's index whether a new rule may only reword one of its own. If so, Python compares the texts.
-- include: postings
local function may_reword(scope, terms)
  -- One edit spoils a whole word, so the share of terms in common can be far below the threshold.
  local threshold = tonumber(meta.merge_threshold or Default.merge_threshold)
  local needed = math.floor(#terms / 8 * (1 - 5 * (1 - threshold))) - 1
  if scope.count == 0 or needed <= 0 then
    return scope.count > 0
  end
  for _, block in ipairs(call('HKEYS', scope.prefix .. Key.blocks)) do
    local postings, shared = call('GET', scope.prefix .. block .. ':' .. Key.postings) or '', {}
    for fingerprint in terms:gmatch('..(....)..') do
      local at = postings:find(fingerprint, 1, true)
      while at do
        local rule = sub(postings, at + 6, at + 7)
        shared[rule] = (shared[rule] or 0) + 1
        if shared[rule] >= needed then
          return true
        end
        at = postings:find(fingerprint, at + 1, true)
      end
    end
  end
  return false
end
