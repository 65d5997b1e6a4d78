"""Workers: they run write jobs, and the merging, expiry and erasure that writes defer."""

from fleetlore_workers.service import run

__all__ = ["run"]
