"""`encrypt`, `decrypt` and `verify` with --recursive."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import click

from ...common.errors import CounterchainError
from ...common.formats.keyring import Keyring
from ...common.platform import signals
from ...common.storage.base import Storage
from ...common.storage.files import File
from ..hooks import ExecutorConfig
from ..hooks.folders import Destination, check_folders, decrypt_tree, encrypt_tree, verify_tree
from .tally import Tally

_FOR_ONE_FILE = "offset", "length", "salvage", "against"
_KEPT = {
    "key": "key",
    "identity": "identity",
    "recipients_file": "recipients file",
    "passphrase_file": "passphrase file",
    "cluster": "cluster file",
}
"""The options whose files no output may replace, and what a sentence calls those."""


def run_on_folder(
    verb: str,
    source: Storage,
    keyring: Keyring,
    config: ExecutorConfig,
    verbose: bool,
    output: Storage | None = None,
    **options: Any,
) -> None:
    top, destination = folders_of(source, output, shared=config.shared, **options)
    signals.expect_many_commits()
    with Tally(verb, verbose, "--resume goes on from there" if output else "") as tally:
        if not destination:
            verify_tree(top, keyring, config, tally)
        elif verb == "encrypt":
            encrypt_tree(top, destination, keyring, config, tally, options["processes"])
        else:
            decrypt_tree(top, destination, keyring, config, tally)


def folders_of(
    source: Storage, output: Storage | None, resume: bool, shared: str | None = None, **options: Any
) -> tuple[str, Destination | None]:
    """Check a command's arguments, and touch nothing."""
    for name in _FOR_ONE_FILE:
        if options.get(name) is not None and options[name] is not False:
            raise CounterchainError(
                f"--{name} is for one file, and cannot go with --recursive", "name that file alone"
            )
    top = _path_of(source, "a folder to read", "name one, as in `--recursive photos`")
    if output is None:
        if resume:
            raise CounterchainError("`verify` writes nothing to resume from", "leave out --resume")
        check_folders(top, None, shared)
        return top, None
    path = _path_of(output, "a folder to write to", "name one with -o")
    check_folders(top, path, shared)
    return top, Destination(path, output.sync, output.force, resume, list(_kept_files()))


def _path_of(storage: Storage, role: str, hint: str) -> str:
    if not isinstance(storage, File):
        raise CounterchainError(
            f"--recursive takes local folders, and {storage.label} is a URL",
            "use a local folder, and copy it with a tool such as rclone",
        )
    if isinstance(storage.location, int) or not storage.location:
        raise CounterchainError(f"--recursive needs {role}", hint)
    return storage.location


def _kept_files() -> Iterator[tuple[str, os.stat_result]]:
    given = click.get_current_context().params
    for option, role in _KEPT.items():
        paths = given.get(option) or ()
        for path in [paths] if isinstance(paths, str) else paths:
            with suppress(OSError):
                yield role, os.stat(0 if path == "-" else path)
