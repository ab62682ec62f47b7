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
from counterchain.experiments.profiles import link_rate, load_profile, rate_text
from shaping import ShapingError, shape

KEYS = Path("/keys")
PRIVATE = Path("/run/counterchain")
NOBODY = (65534, 65534)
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
    command = ["experiment", "run", *names.replace(",", " ").split()]
    command += [f"--profile={profile()}", f"--out={out}", f"--cluster={join_cluster()}"]
    if form == "quick":
        command.append("--quick")
    exec_as(folder_owner(), [sys.executable, __file__, run_and_advise.__name__, *command])


def run_and_advise(*arguments: str) -> NoReturn:
    """The rest of `experiments`, once root is gone."""
    try:
        cli.main.main(arguments, prog_name="counterchain")
    except SystemExit as end:
        if not end.code and "--quick" in arguments:
            say("for the full run", "FORM=full docker compose up experiments")
        say("to stop the workers", "docker compose down")
        raise


def coordinator(*arguments: str) -> NoReturn:
    cluster = join_cluster()
    exec_as(folder_owner(), on_cluster(list(arguments), cluster))


def on_cluster(arguments: list[str], cluster: str) -> list[str]:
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
        arguments = [*arguments[:depth], f"--cluster={cluster}", *arguments[depth:]]
    return ["counterchain", *arguments]


def join_cluster() -> str:
    """Set up as the coordinator, and return the path of a cluster file for the current workers."""
    otherwise = "unshaped" if os.environ["LINK"].strip() else "emulated"
    os.environ["COUNTERCHAIN_LINK"] = str(shape_link() or otherwise)
    prefix, count = os.environ["WORKER_PREFIX"], int(os.environ["WORKERS"])
    hosts = parse_hosts(f"{prefix}{number}" for number in range(1, count + 1))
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


def profile() -> str:
    """The project's folder of profiles is mounted, so a new or edited one needs no rebuild."""
    name = os.environ["PROFILE"].strip()
    names = {path.stem.lower(): str(path) for path in sorted(Path("/profiles").glob("*.toml"))}
    if name.lower() not in names:
        raise CounterchainError(
            f"there is no profile {name!r}",
            f"use {' or '.join(names)}, or add a file to experiments/profiles",
        )
    return names[name.lower()]


def profile_rate() -> int | None:
    """`tc` gives every container one rate and no latency. Other links are left to emulation."""
    links = load_profile(profile())
    return None if links.worker_link or links.latency else links.link


def shape_link() -> int | None:
    """The rate in bits a second, unless the link stays unshaped."""
    asked = os.environ["LINK"].strip()
    if asked.lower() == "unshaped":
        return None
    try:
        rate = link_rate(asked) if asked else profile_rate()
    except ValueError as error:
        raise CounterchainError(f"LINK: {error}", "set a rate, or LINK=unshaped") from None
    if rate is None:
        return None
    try:
        shape(rate)
    except ShapingError as error:
        problem = f"cannot shape the link to {rate_text(rate)}: {error}"
        if asked:
            raise CounterchainError(
                problem, "the engine's kernel needs ifb and tbf; or set LINK=unshaped"
            ) from None
        say("warning", f"{problem}; going on unshaped, and experiments emulate their links")
        return None
    return rate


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
