"""The HTTP server: REST, MCP, the console, and the access rules at their door."""
