"""Whether two journal entries say the same thing."""
