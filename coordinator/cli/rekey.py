"""`counterchain rekey`: changing who can open files."""

import os
import re
from collections.abc import Sequence
from typing import Any

import click

from ...common.errors import CounterchainError
from ...common.formats.keyring import Keyring
from ...common.platform import signals
from ...common.storage.locations import is_url
from ...common.storage.remote.urls import redacted
from ..hooks.folders import Rekeyer, check_file, check_folders, rekey_all
from .keyrings import OPENING, keyring_options
from .options import ANY_PATH, file_option, single_file_option, stacked
from .secrets import ask, check_files, read_passphrase, recipients_in, secrets_in
from .tally import Tally

_new_secret_options = stacked(
    file_option("--to-key", metavar="KEY", multiple=True, help="Let this key open them."),
    click.option(
        "--to-recipient",
        metavar="RECIPIENT",
        multiple=True,
        help="Let this public key's identity open them.",
    ),
    file_option(
        "--to-recipients-file",
        multiple=True,
        help="The same for each public key in FILE.",
    ),
    click.option("--to-passphrase", is_flag=True, help="Ask for a passphrase to open them."),
    single_file_option("--to-passphrase-file", help="Read that from FILE, or -."),
)


def _check_options(files: Sequence[str], recursive: bool, **options: Any) -> None:
    """Refuse what can be told before any secret is read."""
    if not any(value for name, value in options.items() if name.startswith("to_")):
        raise CounterchainError(
            "one of --to-key KEY, --to-recipient RECIPIENT and --to-passphrase is needed",
            "name all that should open the files from now on",
        )
    if options["to_passphrase"] and options["to_passphrase_file"] is not None:
        raise CounterchainError("a file can have only one passphrase", "give only one new one")
    for path in files:
        if path == "-" or is_url(path):
            raise CounterchainError(
                f"rekey replaces local files, and {redacted(path)} is a stream or a URL",
                "copy it to a file, and rekey that",
            )
    if len(files) == 1:  # Of several, a bad one fails alone.
        (check_folders if recursive and os.path.isdir(files[0]) else check_file)(files[0])
    given = click.get_current_context().params
    check_files(
        {},
        key=given["key"],
        identity=given["identity"],
        passphrase=[given["passphrase_file"]],
        **{
            "new key": options["to_key"],
            "new recipients": options["to_recipients_file"],
            "new passphrase": [options["to_passphrase_file"]],
        },
    )


def _new_keyring(
    files: Sequence[str],
    to_key: Sequence[str],
    to_recipient: Sequence[str],
    to_recipients_file: Sequence[str],
    to_passphrase: bool,
    to_passphrase_file: str | None,
) -> Keyring:
    try:
        secrets = secrets_in(to_key, None)
        recipients = recipients_in(to_recipient, to_recipients_file)
    except CounterchainError as error:
        if re.search(r"(?<![\w-])-[kirR]\b", error.hint):  # Those are other commands' options.
            error.hint = (
                "--to-key takes a key file, --to-recipient a public key, "
                "and --to-recipients-file a file of public keys"
            )
        raise
    if to_passphrase_file is not None:
        secrets += secrets_in((), read_passphrase(to_passphrase_file))
    elif to_passphrase:
        secrets += secrets_in((), ask({"files": files}, True, "New passphrase"))
    return Keyring(secrets, recipients, many_files=True)


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=ANY_PATH)
@keyring_options(OPENING, _check_options)
@_new_secret_options
@click.option("--recursive", is_flag=True, help="Take every .cc file in the folders named.")
@click.option(
    "--no-sync", is_flag=True, help="Do not wait for the disk. A power cut may then lose files."
)
@click.option("--force", is_flag=True, help="Replace another user's file that you may not write.")
@click.option("-v", "--verbose", is_flag=True, help="Name each file that is done.")
def rekey(
    files: Sequence[str],
    keyring: Keyring,
    recursive: bool,
    no_sync: bool,
    force: bool,
    verbose: bool,
    **new: Any,
) -> None:
    """Change who can open files, without encrypting them again.

    Give a secret that opens them now, and with the --to options, which can be repeated and mixed,
    all that should from now on. Each file is replaced whole or not at all. After an interruption,
    run the same command again.

    It cannot revoke the past. Whoever could open a file may have kept a copy, or its inner keys,
    and with those can still read the body and forge it. Only decrypting and encrypting anew
    revokes.

    \b
    Examples:
      counterchain rekey -k old.key --to-key new.key --recursive vault
      counterchain rekey -k my.key --to-key my.key --to-recipients-file alice.pub notes.cc
      counterchain rekey -p --to-passphrase a.cc b.cc
    """
    _check_options(files, recursive, **new)
    new_keyring = _new_keyring(files, **new)
    if recursive or len(files) > 1:
        signals.expect_many_commits()
    with Tally("rekey", verbose, "the same command goes on from there") as tally:
        rekeyer = Rekeyer(keyring, new_keyring, tally, sync=not no_sync, force=force)
        rekey_all(files, recursive, rekeyer)
