"""REST and MCP, with their tokens, limits and metrics."""
