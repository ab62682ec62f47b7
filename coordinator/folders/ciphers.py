"""What encrypting, decrypting and verifying each do to one file of a tree."""

import os
from abc import ABC, abstractmethod

from ...common.errors import AuthenticationError, CounterchainError
from ...common.formats import codec
from ...common.formats.frames import file_size, plaintext_size
from ...common.formats.header_versions import read_header
from ...common.formats.keyring import Keyring
from ...common.modes.base import Job
from ...common.storage.base import Storage
from ...common.storage.inputs import RangeInput
from ..files.functions import decrypt_directly
from .walk import SUFFIX


class Cipher(ABC):
    verb: str
    gives_ciphertext = False

    def __init__(self, keyring: Keyring) -> None:
        self._keyring = keyring

    @abstractmethod
    def name_for(self, name: str, label: str) -> str:
        """What the result for a file is called."""

    @abstractmethod
    def plan(self, job: Job) -> None:
        """Do a file on an executor."""

    @abstractmethod
    def directly(self, source: RangeInput) -> bytes:
        """Do a short file on this thread."""

    @abstractmethod
    def sizes_fit(self, source: Storage, result: Storage) -> bool:
        """Whether an earlier result is as long as it should be."""


class Encryption(Cipher):
    verb, gives_ciphertext = "encrypt", True

    def __init__(self, keyring: Keyring, processes: int) -> None:
        super().__init__(keyring)
        self._processes = processes

    def name_for(self, name: str, label: str) -> str:
        return name + SUFFIX

    def plan(self, job: Job) -> None:
        codec.encrypt(job, self._keyring, self._processes)

    def directly(self, source: RangeInput) -> bytes:
        return codec.encrypt_directly(source.whole(), self._keyring, self._processes)

    def sizes_fit(self, source: Storage, result: Storage) -> bool:
        if (fits := _holds(result, source)) and self._keyring.keys:
            with result.open_input() as file:
                try:
                    read_header(file).unlock(self._keyring, result.label)
                except AuthenticationError:
                    raise CounterchainError(
                        f"{result.label} is there already, but for another key",
                        "give the earlier run's key, or leave out --resume to replace it",
                    ) from None
        return fits


class Decryption(Cipher):
    verb = "decrypt"

    def name_for(self, name: str, label: str) -> str:
        if not name.endswith(SUFFIX):
            raise CounterchainError(
                f"{label} does not end in {SUFFIX}, and is left out",
                f"if it is encrypted, add {SUFFIX} to its name; if not, move it out of the folder",
            )
        if (stem := name.removesuffix(SUFFIX)) in ("", os.curdir, os.pardir):
            raise CounterchainError(
                f"{label} has no file's name before its {SUFFIX}", "rename it, or name it alone"
            )
        return stem

    def plan(self, job: Job) -> None:
        codec.decrypt(job, self._keyring)

    def directly(self, source: RangeInput) -> bytes:
        return decrypt_directly(source, self._keyring)

    def sizes_fit(self, source: Storage, result: Storage) -> bool:
        return _holds(source, result)


class Verification(Decryption):
    verb = "verify"

    def plan(self, job: Job) -> None:
        codec.decrypt(job, self._keyring, keep=False)


def _holds(sealed: Storage, plain: Storage) -> bool:
    """Whether an encrypted file is whole, and of a plaintext as long as this one. No key checks."""
    if not (info := plain.stat()):
        return False
    try:
        with sealed.open_input() as file:
            header = read_header(file)
            labelled = plaintext_size(header, file.whole(), on_device=False)
            return (labelled, file.size) == (info.st_size, file_size(header, info.st_size))
    except (CounterchainError, OSError):
        return False
