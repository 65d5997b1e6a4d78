"""`python -m fleetlore`."""

from fleetlore.cli import main

main()
