"""Workers: they run write jobs, and the merging, expiry and erasure that writes defer.

This package is internal, and may change in any release. Run it as `fleetlore worker`.
"""

from fleetlore_workers.service import run

__all__ = ["run"]
