"""`counterchain raw`: a mode's exact bytes. Its modes and their flags come from the registry."""

import os
import stat
from contextlib import suppress
from typing import Any

import click

from ...common import _native
from ...common.errors import AuthenticationError, CounterchainError
from ...common.formats import foreign, keys
from ...common.formats.header import MAGIC
from ...common.formats.header_v1 import HEADER_BYTES
from ...common.modes.registry import MODES, SETTINGS
from ...common.platform.console import say
from ...common.storage.base import Storage
from ...common.storage.files import File
from ..hooks import ExecutorConfig
from .completion import one_of
from .modes import ModeChoice
from .options import (
    check_option,
    executor_options,
    input_argument,
    only_one,
    output_option,
    processes_option,
    single_file_option,
    stacked,
    verbose_option,
)
from .secrets import check_files, read_key
from .terminal import coordinator_for

_CIPHERS = list({cipher: None for mode in MODES.values() for cipher in mode.keys})

_options = stacked(
    input_argument,
    output_option,
    click.option(
        "--mode",
        required=True,
        type=ModeChoice(),
        metavar="MODE",
        help=f"One of {', '.join(MODES)}; or a Python file with your own.",
    ),
    click.option(
        "--cipher",
        type=click.Choice(_CIPHERS, case_sensitive=False),
        help="By default AES, whose size the key's length picks.",
    ),
    click.option(
        "--key-hex",
        metavar="HEX",
        multiple=True,
        callback=only_one,
        help="The key. Other users can see a command line.",
    ),
    single_file_option("--key-file", "-k", help="A key from `keygen` or in hex; - for a pipe."),
    click.option("--iv-hex", metavar="HEX", help="The IV or nonce. Without it, cc picks its own."),
    processes_option,
    click.option("--no-pad", is_flag=True, help="No PKCS#7 padding in cbc, ecb or your own mode."),
    *(
        click.option("--" + name.replace("_", "-"), type=int, metavar="N", help=setting.help)
        for name, setting in SETTINGS.items()
    ),
    click.option(
        "--backend",
        metavar="NAME",
        shell_complete=one_of(_native.backends()),
        help="Such as aesni, portable, textbook or masked.",
    ),
    click.option("--insecure", is_flag=True, help="Allow broken ciphers, modes and back ends."),
    verbose_option,
    executor_options,
    check_option,
)


@click.group()
def raw() -> None:
    """Run one mode exactly as published, for study.

    There is no header, and only ccm authenticates. To protect a file, use `encrypt`.

    \b
    Example:
      counterchain raw encrypt --mode cc --key-file my.key -v notes.txt -o notes.raw
    """


@raw.command()
@_options
def encrypt(**arguments: Any) -> None:
    """Encrypt with one mode.

    \b
    Examples:
      counterchain raw encrypt --mode cc --processes 8 --workers 8 -v \\
          --key-file my.key notes.txt -o notes.raw
      counterchain raw encrypt --mode cbc --cipher des --insecure \\
          --key-hex 0123456789abcdef --iv-hex 0011223344556677 notes.txt -o notes.des
      counterchain raw encrypt --mode my.py --key-file my.key \\
          --iv-hex 000102030405060708090a0b0c0d0e0f notes.txt -o notes.mine
    """
    _run(True, **arguments)


@raw.command()
@_options
def decrypt(**arguments: Any) -> None:
    """Decrypt with one mode.

    \b
    Example:
      counterchain raw decrypt --mode cc --key-file my.key notes.raw
    """
    _run(False, **arguments)


def _run(
    encrypting: bool,
    source: Storage,
    output: Storage,
    key_hex: str | None,
    key_file: str | None,
    iv_hex: str | None,
    verbose: bool,
    config: ExecutorConfig,
    **options: Any,
) -> None:
    files = {"source": source, "output": output, "cluster": config.cluster}
    if path := options["mode"].file:
        output.refuse_to_replace(File(path), "mode")
    if key_hex is not None and key_file is None:
        check_files(files)
        key = keys.from_hex(key_hex, "--key-hex")
    elif key_file is not None and key_hex is None:
        check_files(files, key=[key_file])
        key = read_key(key_file)
    else:
        raise CounterchainError("exactly one key is needed", "give --key-hex or --key-file")
    iv = None if iv_hex is None else keys.from_hex(iv_hex, "--iv-hex")
    verb = "encrypting" if encrypting else "decrypting"
    suspicion = None if encrypting else _not_raw(source)
    with coordinator_for(config, verb, verbose) as coordinator:
        crypt = coordinator.encrypt_raw_file if encrypting else coordinator.decrypt_raw_file
        try:
            crypt(source, output, key=key, iv=iv, **options)
        except AuthenticationError as error:
            raise suspicion or error from None
    if suspicion:  # Most modes decrypt anything, and somebody may mean them to.
        say("warning", f"{suspicion.message}; {suspicion.hint}")


def _not_raw(source: Storage) -> CounterchainError | None:
    """The complaint about a file that begins with a known header. A pipe allows no look ahead."""
    if not (isinstance(source, File) and (info := source.stat()) and stat.S_ISREG(info.st_mode)):
        return None
    start = b""
    with suppress(OSError), open(source.location, "rb", 0, closefd=source.location != 0) as file:
        start = file.read(HEADER_BYTES)
        file.seek(-len(start), os.SEEK_CUR)
    if start.startswith(MAGIC):
        return CounterchainError(
            f"{source.label} was made by `encrypt`, not by `raw encrypt`",
            "open it with `counterchain decrypt`",
        )
    return foreign.named(start, source.label)
