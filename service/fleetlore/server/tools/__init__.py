"""The operations as tools for a model, and what goes in and out of them."""
