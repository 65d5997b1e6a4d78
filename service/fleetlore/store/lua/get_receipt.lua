-- Reads a receipt.
-- In: its id. Out: "id erased pending", or nothing.
-- include: receipts
return read_receipt(ARGV[1])
