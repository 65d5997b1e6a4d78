-- Runs a script where a restore is writing. It is a library so that it comes before the check of conventions.
-- include: transfer/lua/staging
if is_being_replaced() then
  enter_staged()
end
