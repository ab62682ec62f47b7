"""`counterchain disk`: images that keep their size, and can be read or changed in part."""

from typing import Any

import click

from ...common.errors import CounterchainError, trying_to
from ...common.formats.keyring import Keyring
from ...common.formats.side_file import path_beside
from ...common.modes.sector_cbc import SECTOR_SIZE
from ...common.platform.console import printable
from ...common.storage.base import Storage
from ...common.storage.files import File
from ...common.storage.locations import file_at
from ..hooks import ExecutorConfig
from ..hooks.disks import Volume, check_new_image, find_side_file, read_range, write_range
from .dry_run import try_files
from .keyrings import ONE_KEY, keyring_options
from .options import (
    ANY_PATH,
    check_option,
    executor_options,
    file_option,
    input_argument,
    output_option,
    stream_or_path,
    unused_check_option,
    verbose_option,
    writing_options,
)
from .sizes import Size
from .terminal import coordinator_for

_image_argument = click.argument(
    "image", type=ANY_PATH, callback=lambda _context, _parameter, path: file_at(path, "image")
)
_side_file_option = file_option(
    "--side-file", help="The image's side file, if it is not beside it."
)


def _no_pipe(_context: click.Context, _parameter: click.Parameter, output: str) -> File:
    if output == "-":
        raise CounterchainError("a pipe has no place for the side file", "name a file with -o")
    return file_at(output, "image")


def _image_or_stream(context: click.Context, parameter: click.Parameter, path: str) -> object:
    return stream_or_path(0)(context, parameter, path) if path == "-" else file_at(path, "image")


def _as_keyword(keyring: Keyring) -> dict[str, Any]:
    """Its one secret, as the API takes it."""
    (secret,) = keyring.secrets
    if secret.is_passphrase:
        return {"passphrase": secret.material.decode(errors="surrogatepass")}
    return {"key": secret.material}


def _try_side_file(image: File, side_file: str | None) -> None:
    if not (side_file and File(side_file).is_pipe):  # A pipe can be read only once.
        find_side_file(image, side_file)


def _try_encrypt(source: Storage, output: File, **_: object) -> None:
    check_new_image(output)
    try_files(source, output)


def _try_decrypt(source: File, output: Storage, side_file: str | None, **_: object) -> None:
    _try_side_file(source, side_file)
    try_files(source, output)


def _try_read(image: File, output: Storage, side_file: str | None, **_: object) -> None:
    _try_decrypt(image, output, side_file)


def _try_write(image: File, source: Storage, side_file: str | None, **_: object) -> None:
    _try_side_file(image, side_file)
    try_files(source)
    with trying_to(f"write {image.label}"):
        open(image.location, "r+b", 0).close()


@click.group()
def disk() -> None:
    """Encrypt a disk image, and read or change any part.

    The image keeps its size, and a small side file beside it holds the rest. Unlike `encrypt`,
    this detects no tampering.

    \b
    Examples:
      counterchain disk encrypt -k my.key plain.img -o secret.img
      counterchain disk read -k my.key secret.img --offset 1024 --length 64 | xxd
    """


@disk.command()
@input_argument
@file_option(
    "-o", "--output", metavar="OUT", required=True, callback=_no_pipe, help="The new image."
)
@writing_options("output")
@keyring_options(ONE_KEY, _try_encrypt, confirm=True)
@click.option(
    "--sector-size", type=int, metavar="N", default=SECTOR_SIZE.default, help=SECTOR_SIZE.help
)
@verbose_option
@executor_options
@check_option
def encrypt(
    source: Storage,
    output: File,
    keyring: Keyring,
    sector_size: int,
    verbose: bool,
    config: ExecutorConfig,
) -> None:
    """Turn an image into an encrypted one of the same size.

    It also writes the side file OUT.ccdisk, which is never overwritten. Losing that file loses the
    data.

    \b
    Example:
      counterchain disk encrypt -k my.key plain.img -o secret.img
    """
    with coordinator_for(config, "encrypting", verbose) as coordinator:
        coordinator.encrypt_disk(source, output, sector_size=sector_size, **_as_keyword(keyring))
    click.echo(
        printable(
            f"Wrote {output.label} and its side file, {path_beside(output.label)}.\n"
            "Keep them together, and keep a copy of the side file: losing it loses the data."
        ),
        err=True,
    )


@disk.command()
@click.argument("source", metavar="[IN]", default="-", type=ANY_PATH, callback=_image_or_stream)
@output_option
@keyring_options(ONE_KEY, _try_decrypt)
@_side_file_option
@verbose_option
@executor_options
@check_option
def decrypt(
    source: File,
    output: Storage,
    keyring: Keyring,
    side_file: str | None,
    verbose: bool,
    config: ExecutorConfig,
) -> None:
    """Turn an encrypted image back into a plain one.

    \b
    Example:
      counterchain disk decrypt -k my.key secret.img -o plain.img
    """
    with coordinator_for(config, "decrypting", verbose) as coordinator:
        coordinator.decrypt_disk(source, output, side_file=side_file, **_as_keyword(keyring))


@disk.command()
@_image_argument
@click.option(
    "--offset", type=Size(), metavar="N", default=0, help="Begin at this byte, such as 512 or 4K."
)
@click.option("--length", type=Size(), metavar="N", help="Stop after so many bytes.")
@output_option
@keyring_options(ONE_KEY, _try_read)
@_side_file_option
@unused_check_option
def read(
    image: File,
    offset: int,
    length: int | None,
    output: File,
    keyring: Keyring,
    side_file: str | None,
) -> None:
    """Decrypt part of an image.

    \b
    Example:
      counterchain disk read -k my.key secret.img --offset 1024 --length 64 | xxd
    """
    read_range(Volume.unlock(image, keyring.secrets[0], side_file), offset, length, output)


@disk.command()
@_image_argument
@input_argument
@click.option(
    "--offset",
    type=Size(),
    metavar="N",
    required=True,
    help="Begin at this byte, such as 512 or 4K.",
)
@writing_options("image", forcible=False)
@keyring_options(ONE_KEY, _try_write)
@_side_file_option
@unused_check_option
def write(
    image: File, source: Storage, offset: int, keyring: Keyring, side_file: str | None
) -> None:
    """Change part of an image, in place.

    Input that would run past the image's end changes nothing.

    \b
    Example, which saves a sector and puts it back:
      counterchain disk read -k my.key secret.img --offset 512 --length 512 -o sector.bin
      counterchain disk write -k my.key secret.img --offset 512 sector.bin
    """
    write_range(Volume.unlock(image, keyring.secrets[0], side_file), offset, source)
