"""One reader for each kind of file that other programs keep memory in. None of them touches Redis."""
