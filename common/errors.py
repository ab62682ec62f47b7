"""Errors that are worded for the user: what went wrong, and what to do next."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager

KEYWORDS = {
    "-i": "identities=",
    "-k": "key=",
    "-p": "passphrase=",
    "-r": "recipients=",
    "-R": "recipients=",
    "--backend": "backend=",
    "--buffer-size": "buffer_size=",
    "--chains": "processes=",
    "--check all": "check='all'",
    "--cipher": "cipher=",
    "--cluster": "cluster=",
    "--dask": "dask=",
    "--dask-plaintext": "dask_plaintext=True",
    "--first-sector": "first_sector=",
    "--force": "force=True",
    "--insecure": "insecure=True",
    "--iv-hex": "iv=",
    "--length": "length=",
    "--mode": "mode=",
    "--no-pad": "no_pad=True",
    "--offset": "offset=",
    "--salvage": "salvage=True",
    "--shared": "shared=",
    "--side-file": "side_file=",
    "--threads": "threads=",
}
"""The API's keyword for each flag that a hint may name."""

_QUOTED_OR_FLAG = r"`[^`]*`|(?<![\w-])(--check all|-[\w-]+)"


class CounterchainError(Exception):
    """A job could not be done. Neither `message` nor `hint` ever holds a key or plaintext.

    A hint names the commands' flags. In the error's `str`, they become the API's keywords.
    """

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        hint = re.sub(_QUOTED_OR_FLAG, lambda it: KEYWORDS.get(it[0], it[0]), self.hint)
        return f"{self.message} ({hint})" if hint else self.message


class AuthenticationError(CounterchainError):
    """The key is wrong, or the ciphertext is not what was written."""


class ClusterError(CounterchainError):
    """No worker is left that could do the job."""


_HINTS = {
    errno.ENOENT: "check the path",
    errno.EACCES: "check its permissions, and its folder's",
    errno.EISDIR: "name a file; a folder needs --recursive, or can be piped in with tar",
    errno.ENOSPC: "the disk is full: free some space, or write somewhere else",
    errno.EDQUOT: "your quota is used up: free some space, or write somewhere else",
    errno.EFBIG: "raise the limit on file size, or write somewhere else",
    errno.EROFS: "write somewhere else",
    errno.EPIPE: "the program reading the output stopped early",
}


def failed_to(action: str, error: OSError) -> CounterchainError:
    """Word a system error, given an `action` such as "read notes.txt"."""
    hint = _HINTS.get(error.errno or 0, "check the path and the device, then try again")
    if error.errno == errno.EACCES and getattr(error, "winerror", None):
        hint = f"close any program that has it open, or {hint}"
    return CounterchainError(f"cannot {action}: {error.strerror or error}", hint)


def no_thread(user: str, otherwise: str) -> CounterchainError:
    return CounterchainError(
        f"{user} needs a thread, and the system refuses to start one",
        f"raise the limit on processes (`ulimit -u`, or a container's pids limit), or {otherwise}",
    )


@contextmanager
def trying_to(action: str) -> Iterator[None]:
    """Turn any system error in the block into one that names `action`."""
    try:
        yield
    except OSError as error:
        raise failed_to(action, error) from error
