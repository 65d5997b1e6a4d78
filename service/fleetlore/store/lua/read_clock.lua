local time = redis.call('TIME')
return time[1] * Const.SECOND + time[2]
