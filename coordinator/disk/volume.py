"""An existing image, with its side file found and its key checked."""

import os
import stat
from typing import NamedTuple, Self

from ...common.arguments import Path, checked_path
from ...common.errors import CounterchainError, trying_to
from ...common.formats.secret import Secret
from ...common.formats.side_file import SideFile, path_beside
from ...common.kernels import Kernel
from ...common.modes.sector_cbc import DECRYPT, ENCRYPT, kernel_for
from ...common.storage.base import Storage
from ...common.storage.files import File
from .pairing import is_unfinished


class Volume(NamedTuple):
    image: File
    side_path: str
    size: int
    sector_size: int
    is_device: bool
    encrypt: Kernel
    decrypt: Kernel

    @classmethod
    def unlock(cls, image: File, secret: Secret, side_file: Path | None = None) -> Self:
        side, side_path = find_side_file(image, side_file)
        key = side.unlock(secret, image.label)
        encrypt, decrypt = (kernel_for(name, key, side.sector_size) for name in (ENCRYPT, DECRYPT))
        shape = side.size, side.sector_size, stat.S_ISBLK(_kind(image))
        return cls(image, side_path, *shape, encrypt, decrypt)

    @property
    def label(self) -> str:
        return self.image.label

    def check_size(self, found: int) -> None:
        """A device may be larger than the image that was copied onto it."""
        if found < self.size or (found > self.size and not self.is_device):
            raise CounterchainError(
                f"{self.label} is {'shorter' if found < self.size else 'longer'} than the "
                f"{self.size:,} bytes that {self.side_path} records",
                "check that the two belong together, and that the image was copied whole",
            )

    def guard_against(self, output: Storage) -> None:
        """Raise if writing `output` would destroy the image or its side file."""
        output.refuse_to_replace(self.image, "image")
        output.refuse_to_replace(File(self.side_path), "side file")


def find_side_file(image: File, named: Path | None) -> tuple[SideFile, str]:
    """An image's side file and its path, checked as far as can be without the secret."""
    kind = _kind(image)
    path = _beside(image, kind) if named is None else checked_path(named, "side_file")
    side = SideFile.read(path)
    if is_unfinished(side, path):
        raise CounterchainError(
            f"{path} is from a `disk encrypt` that never finished", "run that again"
        )
    return side, path


def _kind(image: File) -> int:
    with trying_to(f"read {image.label}"):
        return os.stat(image.location).st_mode


def _beside(image: File, kind: int) -> str:
    if stat.S_ISDIR(kind):
        raise CounterchainError(f"{image.label} is a folder", "name an image file")
    if isinstance(image.location, int) or not stat.S_ISREG(kind):
        raise CounterchainError(
            f"{image.label} has no side file beside it", "name one with --side-file"
        )
    if not os.path.exists(path := path_beside(image.location)):
        raise CounterchainError(
            f"the side file {path} is not there, and the image cannot be decrypted without it",
            "put the one that `disk encrypt` wrote beside the image, or name it with --side-file",
        )
    return path
