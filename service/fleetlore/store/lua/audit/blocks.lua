-- Reads where a scope's index lies.
-- In: scope. Out: {epoch, blocks}.
-- include: scopes
return { meta.epoch or '0', call('HKEYS', open_scope(ARGV[1]).prefix .. Key.blocks) }
