"""Workers: deferred merging and erasure, and writes submitted as arq jobs."""
