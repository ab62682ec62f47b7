"""The everyday commands, for keys and encrypted files."""

from functools import partial

import click

from ...common.errors import CounterchainError
from ...common.formats import keys
from ...common.formats.frames import read_frames, read_header
from ...common.formats.header import VERSION
from ...common.platform.console import printable
from ...common.platform.text_files import create_private
from ...common.storage.files import File
from ..hooks import ExecutorConfig
from .dry_run import try_files
from .options import (
    ANY_PATH,
    check_option,
    coordinator_for,
    executor_options,
    input_argument,
    output_option,
    processes_option,
    stream_or_path,
    verbose_option,
    writing_options,
)
from .secrets import SecretKeywords, secret_options


@click.command()
@click.option("-o", "--output", metavar="KEY", required=True, help="The new key file.")
def keygen(output: str) -> None:
    """Make a random key that only you can read.

    An existing file is never replaced.

    \b
    Example:
      counterchain keygen -o my.key
    """
    if output == "-":
        raise CounterchainError("a key is never written to standard output", "name a file with -o")
    create_private(output, keys.new_key_file())
    click.echo(f"Wrote {printable(output)}. Keep a copy: nothing opens without it.", err=True)


@click.command()
@input_argument
@output_option
@secret_options(confirm=True, dry_run=partial(try_files, ciphertext=True))
@processes_option
@verbose_option
@executor_options
@check_option
def encrypt(
    source: File,
    output: File,
    secret: SecretKeywords,
    processes: int | None,
    verbose: bool,
    config: ExecutorConfig,
) -> None:
    """Encrypt and authenticate a file or a pipe.

    It uses Counter Chain over AES-256, and by default a thread for each core.

    \b
    Examples:
      counterchain encrypt -k my.key video.mkv -o video.mkv.cc
      tar c photos | counterchain encrypt -p -o photos.tar.cc
      counterchain encrypt -k my.key --workers 8 -v notes.txt -o notes.cc
    """
    with coordinator_for(config, "encrypting", verbose) as coordinator:
        coordinator.encrypt_file(source, output, processes=processes, **secret)


@click.command()
@input_argument
@output_option
@secret_options(confirm=False, dry_run=try_files)
@verbose_option
@executor_options
@check_option
def decrypt(
    source: File, output: File, secret: SecretKeywords, verbose: bool, config: ExecutorConfig
) -> None:
    """Check and decrypt what `encrypt` wrote.

    A file appears only if all of it is authentic. A pipe gets only authentic data, but may end
    early with an error.

    \b
    Examples:
      counterchain decrypt -k my.key video.mkv.cc -o video.mkv
      counterchain decrypt -p photos.tar.cc | tar x
    """
    with coordinator_for(config, "decrypting", verbose) as coordinator:
        coordinator.decrypt_file(source, output, **secret)


def _try_verify(source: File, against: File | None, **_: object) -> None:
    for file in filter(None, (source, against)):
        try_files(file)


@click.command()
@input_argument
@secret_options(confirm=False, dry_run=_try_verify)
@click.option(
    "--against",
    metavar="PLAINTEXT",
    type=ANY_PATH,
    callback=stream_or_path(0),
    help="Also check that it decrypts to exactly this file.",
)
@verbose_option
@executor_options
@check_option
@writing_options(None)
def verify(
    source: File,
    secret: SecretKeywords,
    against: File | None,
    verbose: bool,
    config: ExecutorConfig,
) -> None:
    """Check an encrypted file without writing its plaintext.

    \b
    Examples:
      counterchain verify -k my.key video.mkv.cc
      counterchain verify -k my.key video.mkv.cc --against video.mkv && rm video.mkv
    """
    with coordinator_for(config, "verifying", verbose) as coordinator:
        coordinator.verify_file(source, against=against, **secret)
    matches = f", and decrypts to {against.label}" if against else ""
    click.echo(printable(f"OK: {source.label} is whole and authentic{matches}."), err=True)


@click.command()
@input_argument
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def inspect(source: File, as_json: bool) -> None:
    """Describe an encrypted file, without its key.

    Nothing shown is authenticated: `verify` does that.

    \b
    Example:
      counterchain inspect video.mkv.cc
    """
    with source.open_input() as opened:
        header = read_header(opened)
        size = sum(frame.size for frame, _ in read_frames(opened, header, source.is_device))
    count = size // header.segment_bytes + 1
    argon2 = header.argon2
    if as_json:
        import json

        facts = {
            "version": VERSION,
            "mode": "cc",
            "cipher": "aes-256",
            "secret": "passphrase" if argon2 else "key",
            "argon2id": argon2 and argon2._asdict(),
            "processes": header.processes,
            "segment_bytes": header.segment_bytes,
            "segments": count,
            "plaintext_bytes": size,
        }
        click.echo(json.dumps(facts, indent=2))
        return
    secret = "key file"
    if argon2:
        secret = f"passphrase (Argon2id, {argon2.memory_kib >> 10} MiB, {argon2.passes} passes)"
    click.echo(
        f"format     counterchain, version {VERSION}\n"
        f"cipher     Counter Chain over AES-256, {header.processes} processes\n"
        f"secret     {secret}\n"
        f"plaintext  {size:,} bytes\n"
        f"segments   {count:,}, of up to {header.segment_bytes:,} bytes"
    )
