"""`counterchain raw`: a mode's exact bytes. Its modes and their flags come from the registry."""

from typing import Any

import click

from ...common.errors import CounterchainError
from ...common.formats import keys
from ...common.modes.registry import MODES, SETTINGS
from ...common.storage.files import File
from ..hooks import ExecutorConfig
from .options import (
    check_option,
    coordinator_for,
    executor_options,
    input_argument,
    output_option,
    processes_option,
    stacked,
    verbose_option,
)

_CIPHERS = list({cipher: None for mode in MODES.values() for cipher in mode.keys})

_options = stacked(
    input_argument,
    output_option,
    click.option("--mode", required=True, type=click.Choice(list(MODES), case_sensitive=False)),
    click.option(
        "--cipher",
        type=click.Choice(_CIPHERS, case_sensitive=False),
        help="By default AES, whose size the key's length picks.",
    ),
    click.option("--key-hex", metavar="HEX", help="The key. Other users can see a command line."),
    click.option("--key-file", metavar="FILE", help="A file from `keygen`, or the key in hex."),
    click.option("--iv-hex", metavar="HEX", help="The IV or nonce. cc picks its own without."),
    processes_option,
    click.option("--no-pad", is_flag=True, help="No PKCS#7 padding in cbc and ecb."),
    *(
        click.option("--" + name.replace("_", "-"), type=int, metavar="N", help=setting.help)
        for name, setting in SETTINGS.items()
    ),
    click.option("--backend", metavar="NAME", help="Such as aesni, portable, textbook or masked."),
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
    source: File,
    output: File,
    key_hex: str | None,
    key_file: str | None,
    iv_hex: str | None,
    verbose: bool,
    config: ExecutorConfig,
    **options: Any,
) -> None:
    if key_hex is not None and key_file is None:
        key = keys.from_hex(key_hex, "--key-hex")
    elif key_file is not None and key_hex is None:
        key = keys.read_key(key_file)
        output.refuse_to_replace(File(key_file), "key")
    else:
        raise CounterchainError("exactly one key is needed", "give --key-hex or --key-file")
    iv = None if iv_hex is None else keys.from_hex(iv_hex, "--iv-hex")
    verb = "encrypting" if encrypting else "decrypting"
    with coordinator_for(config, verb, verbose) as coordinator:
        crypt = coordinator.encrypt_raw_file if encrypting else coordinator.decrypt_raw_file
        crypt(source, output, key=key, iv=iv, **options)
