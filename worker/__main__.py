"""The `counterchain-worker` program. Hosts without the scripts run it with `python -m`."""

from ..common.platform.console import Program
from .cli import main as _command

main = Program(
    "counterchain-worker",
    _command.context_settings,
    _command.callback,
    _command.params,
    _command.help,
)

if __name__ == "__main__":
    main()
