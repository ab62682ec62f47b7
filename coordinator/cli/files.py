"""`counterchain encrypt`, `decrypt` and `verify`."""

from functools import partial
from typing import Any

import click

from ...common.formats.keyring import Keyring
from ...common.platform.console import printable
from ...common.storage.files import File
from ..hooks import ExecutorConfig
from .dry_run import try_files
from .keyrings import LOCKING, OPENING, keyring_options
from .options import (
    ANY_PATH,
    check_option,
    executor_options,
    folder_options,
    input_argument,
    output_option,
    processes_option,
    stream_or_path,
    writing_options,
)
from .sizes import Size
from .terminal import coordinator_for


@click.command()
@input_argument
@output_option
@keyring_options(LOCKING, partial(try_files, ciphertext=True), confirm=True)
@processes_option
@executor_options
@check_option
@folder_options
def encrypt(
    source: File,
    output: File,
    keyring: Keyring,
    processes: int | None,
    verbose: bool,
    config: ExecutorConfig,
) -> None:
    """Encrypt and authenticate a file, a pipe or a folder.

    It uses Counter Chain over AES-256, and by default a thread for each core. Any one of its keys
    and recipients opens the result. Anyone can encrypt to a public key, so such a file proves
    nothing about who made it.

    \b
    Examples:
      counterchain encrypt -k my.key video.mkv -o video.mkv.cc
      counterchain encrypt -R alice.pub -k my.key notes.txt -o notes.cc
      counterchain encrypt -k my.key --recursive photos -o vault
      tar c photos | counterchain encrypt -p -o photos.tar.cc
      counterchain encrypt -k my.key --workers 8 -v notes.txt -o notes.cc
    """
    with coordinator_for(config, "encrypting", verbose) as coordinator:
        coordinator.encrypt_file(source, output, processes=processes, key=keyring)


@click.command()
@input_argument
@output_option
@keyring_options(OPENING, try_files)
@click.option("--offset", type=Size(), metavar="N", help="Begin at this byte of the plaintext.")
@click.option("--length", type=Size(), metavar="N", help="Stop after so many bytes, such as 4K.")
@click.option("--salvage", is_flag=True, help="Keep what is authentic of a damaged file.")
@executor_options
@check_option
@folder_options
def decrypt(
    source: File,
    output: File,
    keyring: Keyring,
    offset: int | None,
    length: int | None,
    salvage: bool,
    verbose: bool,
    config: ExecutorConfig,
) -> None:
    """Check and decrypt what `encrypt` wrote.

    A file appears only if all of it is authentic. A pipe gets only authentic data, but may end
    early with an error.

    \b
    Examples:
      counterchain decrypt -k my.key video.mkv.cc -o video.mkv
      counterchain decrypt -k my.key --recursive vault -o photos
      counterchain decrypt -p photos.tar.cc | tar x
      counterchain decrypt -i ~/.ssh/id_ed25519 notes.cc
      counterchain decrypt -k my.key --offset 1G --length 4K server.log.cc
      counterchain decrypt -k my.key --salvage damaged.cc -o rescued
    """
    with coordinator_for(config, "decrypting", verbose) as coordinator:
        coordinator.decrypt_file(
            source, output, key=keyring, offset=offset, length=length, salvage=salvage
        )


def _try_verify(source: File, against: File | None, **others: Any) -> None:
    try_files(source, against=against, **others)
    if against:
        try_files(against)


@click.command()
@input_argument
@keyring_options(OPENING, _try_verify)
@click.option(
    "--against",
    metavar="PLAINTEXT",
    type=ANY_PATH,
    callback=stream_or_path(0),
    help="Also check that it decrypts to exactly this file.",
)
@executor_options
@check_option
@writing_options(None)
@folder_options
def verify(
    source: File,
    keyring: Keyring,
    against: File | None,
    verbose: bool,
    config: ExecutorConfig,
) -> None:
    """Check an encrypted file without writing its plaintext.

    \b
    Examples:
      counterchain verify -k my.key video.mkv.cc
      counterchain verify -k my.key --recursive vault
      counterchain verify -k my.key video.mkv.cc --against video.mkv && rm video.mkv
    """
    with coordinator_for(config, "verifying", verbose) as coordinator:
        coordinator.verify_file(source, against=against, key=keyring)
    matches = f", and decrypts to {against.label}" if against else ""
    click.echo(printable(f"OK: {source.label} is whole and authentic{matches}."), err=True)
