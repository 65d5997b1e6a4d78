"""Orders a query's best records with the cross-encoder that this process's settings name."""
