-- Checks that can also mend. ARGV[1] is 1 to mend; a script's reply is the list of faults.
-- Each check is atomic, so it holds while others write.
-- include: groups
local mending, faults = ARGV[1] == '1', {}
if mending then
  allow_when_full()
end

-- Notes a fault unless `holds`, and says whether to mend it.
local function fails(holds, fault)
  if not holds then
    faults[#faults + 1] = fault
  end
  return mending and not holds
end
