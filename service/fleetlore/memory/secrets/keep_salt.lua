-- include: space
stamp()
call('HSETNX', root, 'salt', salt)
return call('HGET', root, 'salt')
