"""`counterchain disk`: images that keep their size, and can be read or changed in part."""

import click

from ...common.errors import CounterchainError, trying_to
from ...common.formats.secret import Secret
from ...common.formats.side_file import path_beside
from ...common.modes.sector_cbc import SECTOR_SIZE
from ...common.platform.console import printable
from ...common.storage.sources import Location
from ..disk import convert, ranges
from ..disk.volume import Volume, find_side_file
from ..runtime.config import ExecutorConfig
from .dry_run import is_pipe, try_files
from .options import (
    engine_for,
    executor_options,
    input_argument,
    output_option,
    secret_options,
    verbose_option,
)

_BYTES = click.IntRange(min=0)

_image_argument = click.argument("image", type=click.Path())
_side_file_option = click.option(
    "--side-file", metavar="FILE", help="The image's side file, if it is not beside it."
)


def _no_pipe(_context: click.Context, _parameter: click.Parameter, output: str) -> str:
    if output == "-":
        raise CounterchainError("a pipe has no place for the side file", "name a file with -o")
    return output


def _try_side_file(image: Location, side_file: str | None) -> None:
    if not (side_file and is_pipe(side_file)):  # A pipe can be read only once.
        find_side_file(image, side_file)


def _try_encrypt(source: Location, output: str, **_: object) -> None:
    convert.make_way(output)
    try_files(source, output)


def _try_decrypt(source: Location, output: Location, side_file: str | None, **_: object) -> None:
    _try_side_file(source, side_file)
    try_files(source, output)


def _try_read(image: str, output: Location, side_file: str | None, **_: object) -> None:
    _try_decrypt(image, output, side_file)


def _try_write(image: str, source: Location, side_file: str | None, **_: object) -> None:
    _try_side_file(image, side_file)
    try_files(source)
    with trying_to(f"write {image}"):
        open(image, "r+b", 0).close()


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
@click.option(
    "-o", "--output", metavar="OUT", required=True, callback=_no_pipe, help="The new image."
)
@secret_options(confirm=True, dry_run=_try_encrypt)
@click.option(
    "--sector-size", type=int, metavar="N", default=SECTOR_SIZE.default, help=SECTOR_SIZE.help
)
@verbose_option
@executor_options
def encrypt(
    source: Location,
    output: str,
    secret: Secret,
    sector_size: int,
    verbose: bool,
    where: ExecutorConfig,
) -> None:
    """Turn an image into an encrypted one of the same size.

    It also writes the side file OUT.ccdisk, which is never overwritten. Losing that file loses the
    data.

    \b
    Example:
      counterchain disk encrypt -k my.key plain.img -o secret.img
    """
    with engine_for(where, "encrypting", verbose) as engine:
        convert.encrypt(engine, source, output, secret, sector_size)
    click.echo(
        printable(
            f"Wrote {output} and its side file, {path_beside(output)}.\n"
            "Keep them together, and keep a copy of the side file: losing it loses the data."
        ),
        err=True,
    )


@disk.command()
@input_argument
@output_option
@secret_options(confirm=False, dry_run=_try_decrypt)
@_side_file_option
@verbose_option
@executor_options
def decrypt(
    source: Location,
    output: Location,
    secret: Secret,
    side_file: str | None,
    verbose: bool,
    where: ExecutorConfig,
) -> None:
    """Turn an encrypted image back into a plain one.

    \b
    Example:
      counterchain disk decrypt -k my.key secret.img -o plain.img
    """
    volume = Volume.unlock(source, secret, side_file)
    with engine_for(where, "decrypting", verbose) as engine:
        convert.decrypt(engine, volume, output)


@disk.command()
@_image_argument
@click.option("--offset", type=_BYTES, metavar="N", default=0, help="Start N bytes in.")
@click.option("--length", type=_BYTES, metavar="N", help="Read N bytes, not all the rest.")
@output_option
@secret_options(confirm=False, dry_run=_try_read)
@_side_file_option
def read(
    image: str,
    offset: int,
    length: int | None,
    output: Location,
    secret: Secret,
    side_file: str | None,
) -> None:
    """Decrypt part of an image.

    \b
    Example:
      counterchain disk read -k my.key secret.img --offset 1024 --length 64 | xxd
    """
    ranges.read(Volume.unlock(image, secret, side_file), offset, length, output)


@disk.command()
@_image_argument
@input_argument
@click.option("--offset", type=_BYTES, metavar="N", required=True, help="Start N bytes in.")
@secret_options(confirm=False, dry_run=_try_write)
@_side_file_option
def write(image: str, source: Location, offset: int, secret: Secret, side_file: str | None) -> None:
    """Change part of an image, in place.

    Input that would run past the image's end changes nothing.

    \b
    Examples:
      counterchain disk write -k my.key secret.img --offset 0 boot.bin
      printf backup | counterchain disk write -k my.key secret.img --offset 1144
    """
    ranges.write(Volume.unlock(image, secret, side_file), offset, source)
