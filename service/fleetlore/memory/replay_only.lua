return refuse('changed')
