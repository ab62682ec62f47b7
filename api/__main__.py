"""`python -m counterchain` is the `counterchain` command."""

from .coordinator.cli import main

main(prog_name="counterchain")
