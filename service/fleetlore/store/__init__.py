"""Redis: key names, connections, scripts and the index."""
