"""The `counterchain-worker` program. Hosts without the scripts run it with `python -m`."""

from ..common.platform.console import run_program
from . import cli


def main() -> None:
    run_program(cli.main, "counterchain-worker")


if __name__ == "__main__":
    main()
