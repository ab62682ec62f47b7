"""The `counterchain` program, which `python -m counterchain` runs too."""

from .coordinator.cli import main

if __name__ == "__main__":
    main()
