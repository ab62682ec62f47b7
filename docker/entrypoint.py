"""What each container of compose.yaml does first: link, keys, then its job without root.

entrypoint.py worker
entrypoint.py experiments NAMES quick|full OUT
entrypoint.py coordinator ARGUMENT...
"""

import fcntl
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import click
from counterchain.common.errors import CounterchainError
from counterchain.common.formats.cluster_file import (
    ClusterFile,
    create_cluster,
    parse_hosts,
    read_cluster_file,
)
from counterchain.common.platform.console import errors_for_people, say
from counterchain.common.platform.text_files import create_private
from counterchain.common.protocol.identity import DEFAULT_PORT
from counterchain.coordinator import cli
from discovery import find_workers
from settings import profile, shape_link

KEYS = Path("/keys")
PRIVATE = Path("/run/counterchain")
NOBODY = (65534, 65534)
_RUN_AND_STOP = {
    "docker": ("docker compose up experiments", "docker compose down"),
    "podman": ("podman-compose run --rm --no-deps experiments", "podman-compose down"),
}
_EXECUTOR_OPTIONS = ("--threads", "--workers", "--cluster", "--dask")


def worker() -> NoReturn:
    try:
        shape_link()
    except CounterchainError as error:
        # Nobody watches a worker's log. The coordinator gets the same error, and stops the run.
        say("warning", error.message)
    key = PRIVATE / "worker.key"
    create_private(key, shared_keys().read_worker_key().text())
    os.chown(key, *NOBODY)
    os.chown(PRIVATE, *NOBODY)  # For the health check's marker file.
    command = ["counterchain-worker", f"--listen=0.0.0.0:{DEFAULT_PORT}", f"--key={key}"]
    exec_as(NOBODY, command)


def experiments(names: str, form: str, out: str) -> NoReturn:
    if (form := form.strip().lower()) not in ("quick", "full"):
        raise CounterchainError(f"FORM is {form!r}", "set it to quick or full")
    if not Path(out).resolve().is_relative_to(Path.cwd()):
        raise CounterchainError(f"OUT is {out!r}", "name a folder inside the project's")
    set_up_link()
    command = ["experiment", "run", *names.replace(",", " ").split()]
    command += [f"--profile={profile()}", f"--out={out}", f"--cluster={join_cluster()}"]
    if form == "quick":
        command.append("--quick")
    exec_as(folder_owner(), [sys.executable, __file__, run_and_advise.__name__, *command])


def run_and_advise(*arguments: str) -> NoReturn:
    """The rest of `experiments`, once root is gone."""
    run, stop = _RUN_AND_STOP["podman" if Path("/run/.containerenv").exists() else "docker"]
    try:
        cli.main.main(arguments, prog_name="counterchain")
    except SystemExit as end:
        if not end.code and "--quick" in arguments:
            say("for the full run", f"FORM=full {run}")
        say("to stop the workers", stop)
        raise


def coordinator(*arguments: str) -> NoReturn:
    set_up_link()
    exec_as(folder_owner(), on_cluster(list(arguments)))


def on_cluster(arguments: list[str]) -> list[str]:
    """The command line, sent to the cluster if it can run there and names no other executor."""
    command: click.Command | None = cli.main
    depth = 0
    while isinstance(command, click.Group) and depth < len(arguments):
        command = command.get_command(click.Context(command), arguments[depth])
        depth += 1
    takes_cluster = command and any("--cluster" in parameter.opts for parameter in command.params)
    if takes_cluster and not any(
        argument.partition("=")[0] in _EXECUTOR_OPTIONS for argument in arguments
    ):
        arguments = [*arguments[:depth], f"--cluster={join_cluster()}", *arguments[depth:]]
    return ["counterchain", *arguments]


def set_up_link() -> None:
    """Shape the coordinator's, and tell the experiments what came of it."""
    otherwise = "unshaped" if os.environ["LINK"].strip() else "emulated"
    os.environ["COUNTERCHAIN_LINK"] = str(shape_link() or otherwise)


def join_cluster() -> str:
    """Write a cluster file for the current workers, and return its path."""
    hosts = parse_hosts(find_workers(int(os.environ["WORKERS"])))
    cluster = shared_keys()._replace(path=str(PRIVATE / "cluster.toml"), hosts=hosts)
    cluster.create()
    os.chown(cluster.path, *folder_owner())
    return cluster.path


def shared_keys() -> ClusterFile:
    """The first container ever makes them. Only root may enter, so each job gets just its own."""
    KEYS.chmod(0o700)
    with (KEYS / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (KEYS / "cluster.toml").exists():
            return create_cluster(KEYS, ["worker"])
        return read_cluster_file(KEYS / "cluster.toml")


def folder_owner() -> tuple[int, int]:
    """Whoever owns the mounted folder should own what is written there."""
    folder = os.stat(".")
    return folder.st_uid, folder.st_gid


def exec_as(user: tuple[int, int], command: list[str]) -> NoReturn:
    """Even as user 0, which owns the folder under rootless Docker, it keeps no capability."""
    drop = f"--reuid={user[0]} --regid={user[1]} --clear-groups --no-new-privs"
    os.execvp(
        "setpriv", ["setpriv", *drop.split(), "--bounding-set=-all", "--inh-caps=-all", *command]
    )


if __name__ == "__main__":
    roles: dict[str, Callable[..., NoReturn]] = {
        role.__name__: role for role in (worker, experiments, run_and_advise, coordinator)
    }
    with errors_for_people():
        roles[sys.argv[1]](*sys.argv[2:])
