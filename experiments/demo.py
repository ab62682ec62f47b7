"""`make demo`: a real file through eight local workers and back, timed beside OpenSSL's CBC."""

import filecmp
import os
import sysconfig
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import click
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from ..common import _native
from ..common.errors import CounterchainError
from ..common.platform.console import errors_for_people
from ..common.platform.machine import core_count
from ..coordinator import Coordinator

RUNS = 5
_TARGET_BYTES = 64_000_000


def main() -> None:
    with errors_for_people(), tempfile.TemporaryDirectory(prefix="counterchain-demo-") as name:
        plain, sealed, opened = (Path(name, file) for file in ("python.tar", "sealed", "opened"))
        key = os.urandom(32)
        _archive_python(plain)
        size = plain.stat().st_size
        click.echo(f"Encrypting a tar of Python's library, {size / 1e6:.0f} MB, on eight workers.")
        with Coordinator(workers=8) as workers, Coordinator() as threads:
            workers.encrypt_file(plain, sealed, key=key, sync=False)
            workers.decrypt_file(sealed, opened, key=key, sync=False)
            if not filecmp.cmp(plain, opened, shallow=False):
                raise CounterchainError("the file came back different", "please report this")
            click.echo("Decrypted and compared: identical.\n")
            variants: dict[str, Callable[[], None]] = {
                "OpenSSL AES-256-CBC, unauthenticated": lambda: _openssl_cbc(plain, key),
                "counterchain, 8 local workers": lambda: workers.encrypt_file(
                    plain, os.devnull, key=key
                ),
                f"counterchain, {core_count()} threads (the default)": lambda: threads.encrypt_file(
                    plain, os.devnull, key=key
                ),
            }
            _compare(variants, size)
    click.echo("\nHardware AES is faster than a socket, so workers help only slower kernels.\n")


def _archive_python(path: Path) -> None:
    library = Path(sysconfig.get_path("stdlib"))
    with tarfile.open(path, "w") as archive:
        for entry in sorted(library.iterdir()):
            if entry.name != "site-packages" and archive.offset < _TARGET_BYTES:
                archive.add(entry, entry.name)


def _openssl_cbc(path: Path, key: bytes) -> None:
    encryptor = Cipher(algorithms.AES(key), modes.CBC(os.urandom(16))).encryptor()
    data, out = bytearray(1 << 18), bytearray((1 << 18) + 16)
    with open(path, "rb", 0) as file:
        while count := file.readinto(data):
            encryptor.update_into(memoryview(data)[:count], out)


def _compare(variants: dict[str, Callable[[], None]], size: int) -> None:
    """Time the variants in turn, and print each one's speed against the first's."""
    times: dict[str, list[float]] = {name: [] for name in variants}
    for _ in range(RUNS):
        for name, variant in variants.items():
            started = time.perf_counter()
            variant()
            times[name].append(time.perf_counter() - started)
    backend = _native.resolve("aes", None)
    click.echo(f"Measured: median of {RUNS} runs, output discarded, back end {backend}")
    peer = median(next(iter(times.values())))
    for name, seconds in times.items():
        rate = size / 1e6 / median(seconds)
        click.echo(f"  {name:<40}{rate:>7,.0f} MB/s  {peer / median(seconds):4.1f}×")


if __name__ == "__main__":
    main()
