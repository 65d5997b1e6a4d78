"""What memory does: one module a capability."""
