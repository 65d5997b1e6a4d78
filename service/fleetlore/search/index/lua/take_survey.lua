-- include: search/index/lua/survey
return survey(look(request), buckets, known)
