return call('HGET', base .. Key.withheld, agent)
