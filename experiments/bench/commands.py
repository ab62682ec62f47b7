"""The real command on all cores, start-up included, against age, openssl and cp."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ...common.platform.machine import core_count
from . import limits
from .pairing import Contender, time_pairs, timed
from .rows import Comparison, Limit, Row, Skipped, require_correct, size_text
from .workspace import Command, Workspace, run, same_contents, sync_to_disk


def discarding(command: Command) -> Contender:
    return timed(partial(run, command))


def writing(command: Command, output: Path) -> Contender:
    """Every run makes a new file, and its removal is not timed."""

    def contender() -> float:
        seconds = discarding([*command, output])()
        output.unlink()
        return seconds

    return contender


def inputs(workspace: Workspace) -> dict[str, Path]:
    """What `encrypt` and `decrypt` each read, after checking their round trip."""
    ciphertext, restored = workspace.folder / "ciphertext", workspace.folder / "restored"
    if not ciphertext.exists():
        run(workspace.counterchain("encrypt", workspace.plaintext, "-o", ciphertext))
        run(workspace.counterchain("decrypt", ciphertext, "-o", restored))
        require_correct(same_contents(workspace.plaintext, restored), "encrypt, then decrypt")
        restored.unlink()
    return {"encrypt": workspace.plaintext, "decrypt": ciphertext}


def _compare(
    workspace: Workspace, verb: str, ours: Contender, name: str, peer: Contender, *goals: float
) -> Comparison:
    pairs = time_pairs(ours, peer, workspace.seconds)
    limit = limits.aes(14, cores=core_count())
    return Comparison(
        f"{verb}, {size_text(workspace.size)}", workspace.size, name, pairs, goals, limit
    )


def stdout(workspace: Workspace) -> Iterator[Row]:
    """A cached file to a discarded standard output; openssl encrypts with AES-256-CBC"""
    ours = {
        verb: discarding(workspace.counterchain(verb, source))
        for verb, source in inputs(workspace).items()
    }
    if shutil.which("age") and shutil.which("age-keygen"):
        identity, sealed = workspace.folder / "age.key", workspace.folder / "sealed.age"
        run(["age-keygen", "-o", identity])
        recipient = run(["age-keygen", "-y", identity], subprocess.PIPE).decode().strip()
        run(["age", "-r", recipient, "-o", sealed, workspace.plaintext])
        sync_to_disk(sealed)
        encrypt = discarding(["age", "-r", recipient, workspace.plaintext])
        decrypt = discarding(["age", "-d", "-i", identity, sealed])
        yield _compare(workspace, "encrypt", ours["encrypt"], "age", encrypt, 1.5, 2)
        yield _compare(workspace, "decrypt", ours["decrypt"], "age", decrypt, 1.5, 2)
        sealed.unlink()
    else:
        yield from (Skipped(verb, "age is not installed") for verb in ours)

    # Its default buffer is only 8 kB.
    command = ["openssl", "enc", "-aes-256-cbc", "-bufsize", "131072", "-K", "01" * 32]
    openssl = discarding([*command, "-iv", "02" * 16, "-in", workspace.plaintext])
    for verb, contender in ours.items():
        if shutil.which("openssl"):
            yield _compare(workspace, verb, contender, "openssl", openssl, 5)
        else:
            yield Skipped(verb, "openssl is not installed")


def files(workspace: Workspace) -> Iterator[Row]:
    """A cached file to a new file, with --no-sync, since cp does not sync either"""
    output = workspace.folder / "output"
    # A file system that can share blocks would let GNU cp copy nothing.
    cp = ["cp", "--reflink=never"] if sys.platform == "linux" else ["cp"]
    for verb, source in inputs(workspace).items():
        ours = writing([*workspace.counterchain(verb, source), "--no-sync", "-o"], output)
        yield _compare(workspace, verb, ours, "cp", writing([*cp, source], output), 0.8)


def startup(workspace: Workspace) -> Iterator[Row]:
    """The whole command on one byte, against Python importing click and cryptography"""
    source, sealed = workspace.folder / "byte", workspace.folder / "byte.cc"
    source.write_bytes(byte := os.urandom(1))
    command = workspace.counterchain("encrypt", source)
    sealed.write_bytes(run(command, subprocess.PIPE))
    require_correct(
        run(workspace.counterchain("decrypt", sealed), subprocess.PIPE) == byte, "one byte"
    )

    imports = [sys.executable, "-c", "import click, cryptography.hazmat.primitives.ciphers"]
    pairs = time_pairs(discarding(command), discarding(imports), 4 * workspace.seconds)
    limit = Limit("Python", 1 / min(discarding([sys.executable, "-c", ""])() for _ in range(5)))
    yield Comparison("encrypt, 1 B", 1, "imports", pairs, (0.6,), limit)
