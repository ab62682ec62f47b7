"""The program that `ssh.py` runs on a host. It may import the standard library and nothing else.

Everything that it writes is under ~/.counterchain:

    bundles/DIGEST/       the unpacked wheels
    workers/HOST-PORT/    one worker's key, log and record

Lab machines often share one home folder, so a bundle appears atomically and a worker's folder is
named for its address. A worker inherits a lock on its record and holds it for life. That says
whether it runs without trusting a process id, which may have been reused since.
"""

import fcntl
import io
import ipaddress
import json
import os
import platform
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

assert sys.platform != "win32"

HOME = Path.home() / ".counterchain"
BUNDLES = HOME / "bundles"

START_SECONDS = 60
STOP_SECONDS = 5
KEEP_UNUSED_SECONDS = 24 * 3600


class Failure(Exception):
    """Carries a message and a hint back to the coordinator."""


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


class Worker:
    """The worker that a cluster file lists at `host` and `port`, whether or not it runs.

    The `addresses` are what `host` resolves to on the coordinator.
    """

    def __init__(self, host: str, port: int, addresses: Sequence[str] = ()) -> None:
        self.host, self.port, self.addresses = host, port, addresses
        self.folder = HOME / "workers" / f"{host}-{port}"
        HOME.mkdir(mode=0o700, exist_ok=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.record, self.key = self.folder / "record.json", self.folder / "worker.key"
        self.log = self.folder / "log"
        # Held until this program ends, so that two commands at once take turns.
        fcntl.flock(os.open(self.folder / "turn", os.O_CREAT | os.O_RDWR), fcntl.LOCK_EX)

    def is_running(self) -> bool:
        with self.record.open("a") as record:
            try:
                fcntl.flock(record, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def runs_with(self, bundle: str, key: str, options: list[str]) -> bool:
        if not (self.is_running() and self.key.exists() and self.key.read_text() == key):
            return False
        record = json.loads(self.record.read_text())
        # A name that does not resolve just now is no reason to move a worker.
        moved = self.addresses and record.get("interface") != self.interface()
        return (record["bundle"], record["options"]) == (bundle, options) and not moved

    def stop(self) -> bool:
        """Returns whether it was running."""
        was_running = self.is_running()
        for signal_number in (signal.SIGTERM, signal.SIGKILL):
            if self.is_running():
                with suppress(ProcessLookupError):
                    os.killpg(json.loads(self.record.read_text())["pid"], signal_number)
                wait_until(lambda: not self.is_running(), STOP_SECONDS)
        if self.is_running():
            raise Failure("the worker survived SIGKILL", "look for a hung disk or mount there")
        self.record.unlink()
        self.key.unlink(missing_ok=True)
        return was_running

    def start(self, bundle: str, key: str, options: list[str]) -> None:
        self.require_free_port()
        interface = self.interface()
        self.key.touch(mode=0o600)
        self.key.write_text(key)
        listen = f"[{interface}]:{self.port}" if ":" in interface else f"{interface}:{self.port}"
        # -S and -P keep the host's own packages and the current folder out of the worker.
        command = [sys.executable, "-SP", "-m", "counterchain.worker"]
        with self.record.open("w") as record, self.log.open("w") as log:
            fcntl.flock(record, fcntl.LOCK_EX)
            process = subprocess.Popen(
                [*command, f"--listen={listen}", f"--key={self.key}", *options],
                env={**os.environ, "PYTHONPATH": str(BUNDLES / bundle)},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[record.fileno()],
                start_new_session=True,
            )
            settings = {"bundle": bundle, "options": options, "interface": interface}
            json.dump({"pid": process.pid, **settings}, record)

        wait_until(
            lambda: process.poll() is not None or self.is_listening(interface), START_SECONDS
        )
        if not self.is_listening(interface):
            self.stop()
            lines = self.log.read_text(errors="replace").splitlines()
            causes = [line for line in lines if line and not line.startswith("hint: ")]
            cause = causes[-1] if causes else f"exit status {process.wait()}"
            raise Failure(
                f"the worker did not start: {cause.removeprefix('error: ')}",
                "see its log, in ~/.counterchain/workers on that host",
            )

    def require_free_port(self) -> None:
        if self.is_listening(self.interface()):
            raise Failure(
                f"port {self.port} is held by a program that `cluster start` did not start here",
                "stop that program, or give this host another port in the cluster file",
            )

    def interface(self) -> str:
        """The listed address, if it is one of ours. A name often means loopback on its own host."""
        ipv6 = [":" in address for address in self.addresses]
        loopback = "::1" if ipv6 and all(ipv6) else "127.0.0.1"
        try:
            address = ipaddress.ip_address(loopback if self.host == "localhost" else self.host)
        except ValueError:
            return "::" if any(ipv6) and socket.has_dualstack_ipv6() else "0.0.0.0"
        family, wildcard = (
            (socket.AF_INET6, "::") if address.version == 6 else (socket.AF_INET, "0.0.0.0")
        )
        try:
            socket.create_server((str(address), 0), family=family).close()
        except OSError:
            return wildcard
        return str(address)

    def is_listening(self, interface: str) -> bool:
        wildcards = {"0.0.0.0": ["127.0.0.1"], "::": ["::1", "127.0.0.1"]}
        for address in wildcards.get(interface, [interface]):
            with suppress(OSError), socket.create_connection((address, self.port), timeout=1):
                return True
        return False


def describe() -> dict[str, Any]:
    libc, libc_version = platform.libc_ver()
    return {
        "system": platform.system(),
        "machine": platform.machine(),
        "python": sys.version_info[:2],
        "libc": libc,
        "release": platform.mac_ver()[0] or libc_version,
    }


def has_bundle(bundle: str) -> bool:
    return (BUNDLES / bundle).is_dir()


def install(bundle: str, sizes: list[int]) -> None:
    """Unpack the wheels that follow on standard input. That is all pip would do with them."""
    HOME.mkdir(mode=0o700, exist_ok=True)
    BUNDLES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=HOME) as staging:
        unpacked = Path(staging, bundle)
        for size in sizes:
            zipfile.ZipFile(io.BytesIO(sys.stdin.buffer.read(size))).extractall(unpacked)
        try:
            unpacked.rename(BUNDLES / bundle)
        except OSError:
            if not has_bundle(bundle):  # Otherwise a host that shares this home got there first.
                raise


def remove_unused_bundles() -> None:
    """Keeps recent ones, which a host that shares this home may be about to use."""
    with suppress(FileNotFoundError):
        records = "".join(path.read_text() for path in HOME.glob("workers/*/record.json"))
        for bundle in BUNDLES.iterdir():
            age = time.time() - bundle.stat().st_mtime
            if bundle.name not in records and age > KEEP_UNUSED_SECONDS:
                shutil.rmtree(bundle, ignore_errors=True)


def start(
    host: str,
    port: int,
    addresses: list[str],
    bundle: str,
    key: str,
    threads: int | None,
    share: str | None,
) -> str:
    # Before a typo can stop a running worker.
    if share is not None and not share.startswith("s3://") and not os.path.isdir(share):
        raise Failure(f"the host has no folder {share}", "check that it is mounted there")
    wanted = {"threads": threads, "share": share}
    options = [f"--{name}={value}" for name, value in wanted.items() if value is not None]
    os.utime(BUNDLES / bundle)
    worker = Worker(host, port, addresses)
    if worker.runs_with(bundle, key, options):
        return "already running"
    was_running = worker.stop()
    worker.start(bundle, key, options)
    remove_unused_bundles()
    return "restarted" if was_running else "started"


def stop(host: str, port: int) -> str:
    worker = Worker(host, port)
    if worker.stop():
        return "stopped"
    worker.require_free_port()
    return "was not running"


def answer(action: Callable[..., object], arguments: dict[str, Any]) -> None:
    try:
        reply = {"result": action(**arguments)}
    except Failure as failure:
        reply = {"error": failure.args}
    except OSError as error:
        reply = {"error": [str(error), f"check that {HOME} is writable there, and has space"]}
    # On a line of its own, after whatever the login scripts have printed.
    print(f"\ncounterchain-agent {json.dumps(reply)}")
