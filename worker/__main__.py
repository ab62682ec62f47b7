"""`python -m counterchain.worker`, for hosts that have the package but not its scripts."""

from .cli import main

if __name__ == "__main__":
    main()
