"""`python -m counterchain.worker`, for hosts that have the package but not its scripts."""

from .cli import main

main(prog_name="counterchain-worker")
