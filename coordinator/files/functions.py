"""The API's functions, which need no `Coordinator`: `encrypt`, `decrypt` and `open`."""

import io
from collections.abc import Callable
from typing import IO, TYPE_CHECKING, Any

from ...common.arguments import readable
from ...common.errors import CounterchainError
from ...common.formats import codec
from ...common.formats.header import SEGMENT_BYTES
from ...common.formats.keyring import Keyring
from ...common.modes.base import Job
from ...common.storage.inputs import RangeInput
from ...common.storage.locations import Location, storage_at
from ...common.storage.memory import Memory
from ...common.watcher import Watcher
from ..runtime.config import ExecutorConfig
from ..runtime.runner import Runner
from .keyrings import AgeKeys, Keys, keyring_for
from .plaintext import Plaintext
from .reader import Reader
from .writer import TextWriter, Writer

if TYPE_CHECKING:
    from typing_extensions import Buffer


def encrypt(
    data: "Buffer",
    *,
    key: Keys | None = None,
    passphrase: str | None = None,
    recipients: AgeKeys | None = None,
) -> bytes:
    """The bytes of an encrypted file that holds `data`.

    `key` is a key file's path or 32 bytes, or a list of those. `recipients` are public keys, of age
    or SSH: their text, or the `pathlib.Path` of a file of them. Any one of these opens the result.
    """
    plaintext, keyring = readable(data), keyring_for(key, passphrase, recipients=recipients)
    if len(plaintext) < SEGMENT_BYTES:  # One segment gains nothing from threads.
        return codec.encrypt_directly(plaintext, keyring)
    return _on_threads(lambda job: codec.encrypt(job, keyring), plaintext)


def decrypt(
    data: "Buffer",
    *,
    key: Keys | None = None,
    passphrase: str | None = None,
    identities: AgeKeys | None = None,
) -> bytes:
    """The plaintext of an encrypted file's bytes, if all of them are authentic.

    `identities` are private keys, of age or SSH: their files' paths, or their text. `passphrase`
    also unlocks a protected one.
    """
    sealed, keyring = readable(data), keyring_for(key, passphrase, identities=identities)
    if len(sealed) < SEGMENT_BYTES:
        return decrypt_directly(RangeInput(sealed), keyring)
    return _on_threads(lambda job: codec.decrypt(job, keyring, measure=True), sealed)


def decrypt_directly(source: RangeInput, keyring: Keyring) -> bytes:
    """A short file, on this thread."""
    plaintext, whole = Plaintext(source, keyring), io.BytesIO()
    while part := plaintext.at(whole.tell()):
        whole.write(part)
    return whole.getvalue()


def _on_threads(plan: Callable[[Job], None], data: memoryview) -> bytes:
    runner, output = Runner(ExecutorConfig().open, Watcher()), Memory()
    try:
        runner.run(plan, Memory(data), output)
    finally:
        runner.close()
    return bytes(output.contents())


def open(
    file: Location,
    mode: str = "rb",
    *,
    key: Keys | None = None,
    passphrase: str | None = None,
    recipients: AgeKeys | None = None,
    identities: AgeKeys | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    sync: bool = True,
    force: bool = False,
) -> IO[Any]:
    """Open an encrypted file's plaintext: "rb", "wb", or as text, by default UTF-8, "rt" or "wt".

    `file` is a path, a URL or a binary file object, which stays open. Reading can seek, and gives
    only authentic bytes. Writing is committed by `close`, or by a `with` block that ends well.
    After an exception, or if the file is dropped unclosed, a path or URL is left as it was.
    """
    if mode not in ("r", "rb", "rt", "w", "wb", "wt"):
        raise CounterchainError(
            f"an encrypted file cannot be opened with the mode {mode!r}",
            "use 'rb', 'wb', 'rt' or 'wt'; to change a file, write it anew",
        )
    is_text, text = "t" in mode, (encoding or "utf-8", errors, newline)
    if is_text:
        io.TextIOWrapper(io.BytesIO(), *text)  # Its errors come before anything is opened.
    elif (encoding, errors, newline) != (None, None, None):
        raise CounterchainError(
            "`encoding`, `errors` and `newline` are for text", f"use the mode '{mode[0]}t'"
        )
    storage = storage_at(file, "file", sync, force)
    opened: Any
    if mode.startswith("w"):
        _refuse(identities, "`identities` only read", "write to `recipients`, their public keys")
        opened = Writer(storage, keyring_for(key, passphrase, storage, recipients=recipients))
        return TextWriter(opened, *text) if is_text else opened
    _refuse(recipients, "`recipients` only write", "read with `identities`, their private keys")
    keyring = keyring_for(key, passphrase, identities=identities, input=storage)
    opened = io.BufferedReader(Reader(storage, keyring))
    return io.TextIOWrapper(opened, *text) if is_text else opened


def _refuse(given: object, problem: str, hint: str) -> None:
    if given is not None:
        raise CounterchainError(problem, hint)
