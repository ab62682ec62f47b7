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
from .pairing import Contender, race, timed
from .rows import Comparison, Limit, Row, Skipped, require, size_text
from .workbench import Command, Workbench, run, same, settle


def discarding(command: Command) -> Contender:
    return timed(partial(run, command))


def writing(command: Command, output: Path) -> Contender:
    """Every run makes a new file, and its removal is not timed."""

    def contender() -> float:
        seconds = discarding([*command, output])()
        output.unlink()
        return seconds

    return contender


def _inputs(bench: Workbench) -> dict[str, Path]:
    """What `encrypt` and `decrypt` each read, once the two have been seen to undo each other."""
    ciphertext, restored = bench.folder / "ciphertext", bench.folder / "restored"
    if not ciphertext.exists():
        run(bench.counterchain("encrypt", bench.plaintext, "-o", ciphertext))
        run(bench.counterchain("decrypt", ciphertext, "-o", restored))
        require(same(bench.plaintext, restored), "encrypt, then decrypt")
        restored.unlink()
        settle(ciphertext)
    return {"encrypt": bench.plaintext, "decrypt": ciphertext}


def _compare(
    bench: Workbench, verb: str, ours: Contender, name: str, peer: Contender, *goals: float
) -> Comparison:
    pairs = race(ours, peer, bench.seconds)
    limit = limits.aes(14, cores=core_count())
    return Comparison(f"{verb}, {size_text(bench.size)}", bench.size, name, pairs, goals, limit)


def stdout(bench: Workbench) -> Iterator[Row]:
    """A cached file to a discarded standard output; openssl encrypts with AES-256-CBC"""
    ours = {
        verb: discarding(bench.counterchain(verb, source))
        for verb, source in _inputs(bench).items()
    }
    if shutil.which("age") and shutil.which("age-keygen"):
        identity, sealed = bench.folder / "age.key", bench.folder / "sealed.age"
        run(["age-keygen", "-o", identity])
        recipient = run(["age-keygen", "-y", identity], subprocess.PIPE).decode().strip()
        run(["age", "-r", recipient, "-o", sealed, bench.plaintext])
        settle(sealed)
        encrypt = discarding(["age", "-r", recipient, bench.plaintext])
        decrypt = discarding(["age", "-d", "-i", identity, sealed])
        yield _compare(bench, "encrypt", ours["encrypt"], "age", encrypt, 1.5, 2)
        yield _compare(bench, "decrypt", ours["decrypt"], "age", decrypt, 1.5, 2)
        sealed.unlink()
    else:
        yield from (Skipped(verb, "age is not installed") for verb in ours)

    # Its default buffer is only 8 kB.
    command = ["openssl", "enc", "-aes-256-cbc", "-bufsize", "131072", "-K", "01" * 32]
    openssl = discarding([*command, "-iv", "02" * 16, "-in", bench.plaintext])
    for verb, contender in ours.items():
        if shutil.which("openssl"):
            yield _compare(bench, verb, contender, "openssl", openssl, 5)
        else:
            yield Skipped(verb, "openssl is not installed")


def files(bench: Workbench) -> Iterator[Row]:
    """A cached file to a new file, which neither side syncs"""
    output = bench.folder / "output"
    # A file system that can share blocks would let GNU cp copy nothing.
    cp = ["cp", "--reflink=never"] if sys.platform == "linux" else ["cp"]
    for verb, source in _inputs(bench).items():
        ours = writing([*bench.counterchain(verb, source), "-o"], output)
        yield _compare(bench, verb, ours, "cp", writing([*cp, source], output), 0.8)


def startup(bench: Workbench) -> Iterator[Row]:
    """The whole command on one byte, against Python importing click and cryptography"""
    source, sealed = bench.folder / "byte", bench.folder / "byte.cc"
    source.write_bytes(byte := os.urandom(1))
    command = bench.counterchain("encrypt", source)
    sealed.write_bytes(run(command, subprocess.PIPE))
    require(run(bench.counterchain("decrypt", sealed), subprocess.PIPE) == byte, "one byte")

    imports = [sys.executable, "-c", "import click, cryptography.hazmat.primitives.ciphers"]
    pairs = race(discarding(command), discarding(imports), 4 * bench.seconds)
    limit = Limit("Python", 1 / min(discarding([sys.executable, "-c", ""])() for _ in range(5)))
    yield Comparison("encrypt, 1 B", 1, "imports", pairs, (0.6,), limit)
