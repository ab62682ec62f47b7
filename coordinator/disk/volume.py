"""An existing image, with its side file found and its key checked."""

import os
import stat
from typing import NamedTuple, Self

from ...common.errors import CounterchainError, trying_to
from ...common.formats.keys import Path
from ...common.formats.secret import Secret
from ...common.formats.side_file import SideFile, path_beside
from ...common.modes.sector_cbc import DECRYPT, ENCRYPT
from ...common.storage.sinks import refuse_to_replace
from ...common.storage.sources import Location, label_of
from ...common.tasks import Kernel
from .pairing import is_unfinished


class Volume(NamedTuple):
    image: Location
    side_path: str
    size: int
    sector_size: int
    is_device: bool
    encrypt: Kernel
    decrypt: Kernel
    secret: Secret

    @classmethod
    def unlock(cls, image: Location, secret: Secret, side_file: Path | None = None) -> Self:
        side, side_path = find_side_file(image, side_file)
        key = side.unlock(secret, label_of(image))
        encrypt, decrypt = Kernel(ENCRYPT, "aes", key), Kernel(DECRYPT, "aes", key)
        shape = side.size, side.sector_size, stat.S_ISBLK(_kind(image))
        return cls(image, side_path, *shape, encrypt, decrypt, secret)

    @property
    def label(self) -> str:
        return label_of(self.image)

    def check_size(self, found: int) -> None:
        """A device may be larger than the image that was copied onto it."""
        if found < self.size or (found > self.size and not self.is_device):
            raise CounterchainError(
                f"{self.label} is {'shorter' if found < self.size else 'longer'} than the "
                f"{self.size:,} bytes that {self.side_path} records",
                "check that the two belong together, and that the image was copied whole",
            )

    def guard_against(self, output: Location) -> None:
        """Raise if writing `output` would destroy the image, or anything that opens it."""
        refuse_to_replace(output, self.image, "image")
        refuse_to_replace(output, self.side_path, "side file")
        refuse_to_replace(output, self.secret.path, self.secret.kind)


def find_side_file(image: Location, named: Path | None) -> tuple[SideFile, str]:
    """An image's side file and its path, checked as far as can be without the secret."""
    kind = _kind(image)
    side = SideFile.read(path := _beside(image, kind) if named is None else os.fspath(named))
    if is_unfinished(side, path):
        raise CounterchainError(
            f"{path} is from a `disk encrypt` that never finished", "run that again"
        )
    return side, path


def _kind(image: Location) -> int:
    with trying_to(f"read {label_of(image)}"):
        return os.stat(image).st_mode


def _beside(image: Location, kind: int) -> str:
    if stat.S_ISDIR(kind):
        raise CounterchainError(f"{label_of(image)} is a folder", "name an image file")
    if isinstance(image, int) or not stat.S_ISREG(kind):
        raise CounterchainError(
            f"{label_of(image)} has no side file beside it", "name one with --side-file"
        )
    if not os.path.exists(path := path_beside(image)):
        raise CounterchainError(
            f"the side file {path} is not there, and the image cannot be decrypted without it",
            "put the one that `disk encrypt` wrote beside the image, or name it with --side-file",
        )
    return path
