return call('SSCAN', base .. Key.imported, cursor, 'COUNT', 500)
