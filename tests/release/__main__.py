"""Writes the reference, and pins what has been added to the public surface. It unpins nothing."""

import sys

from tests.release import reference, surface

reference.PAGE.write_text(reference.render())
pinned, now = surface.pinned(), surface.current()
if broken := surface.breaks(pinned, now):
    sys.exit("This would break released programs:\n" + "\n".join(broken))
surface.PINNED.write_text("".join(f"{line}\n" for line in sorted(now)))
