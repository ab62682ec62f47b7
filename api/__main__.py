"""The `counterchain` program, which `python -m counterchain` runs too."""

from .common.platform import starting  # noqa: F401
from .coordinator.cli import main

if __name__ == "__main__":
    main()
