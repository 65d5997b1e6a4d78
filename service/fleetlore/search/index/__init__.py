"""What a query may see: the inverted index, a process's cache of it, and the filters."""
