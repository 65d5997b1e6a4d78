return call('HEXISTS', base .. Key.people, user)
