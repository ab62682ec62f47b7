"""Gives a new image and its side file their names, so that no crash leaves a false pair.

Two names cannot appear at once. So the whole image first waits under a hidden name made from its
salt, then the side file is written, and one rename completes the pair. A side file whose image
still waits has never protected anything: nothing opens with it, and the next attempt removes it.
"""

import os
from contextlib import suppress

from ...common.arguments import Path
from ...common.errors import CounterchainError
from ...common.formats.side_file import SideFile, path_beside
from ...common.platform.text_files import create_private
from ...common.storage.files import File
from ...common.storage.staging import STAGING_PREFIX, Staging


def is_unfinished(side: SideFile, side_path: str) -> bool:
    return os.path.exists(_waiting_path(side, side_path))


def check_new_image(image: File) -> None:
    """Raise unless the name of this image's side file is free, or was left by a crash."""
    if image.is_stream:
        raise CounterchainError(
            f"{image.label} is not a file, so no side file can lie beside it",
            "name a file; to fill a device, copy the encrypted image onto it afterwards",
        )
    side_path = path_beside(image.label)
    if os.path.isfile(side_path):
        with suppress(CounterchainError):
            _withdraw(SideFile.read(side_path), side_path)
    if os.path.lexists(side_path):
        raise CounterchainError(
            f"{side_path} exists already, and a side file is never overwritten",
            "choose another name, or delete it if you no longer need the image that it opens",
        )


def publish(staging: Staging, side: SideFile, image: Path) -> None:
    side_path = path_beside(image)
    waiting = _waiting_path(side, side_path)
    os.fsync(staging.fd)
    try:
        staging.commit(side.size, waiting)
        _sync_folder(side_path)
        create_private(side_path, side.text())
        _sync_folder(side_path)
        os.replace(waiting, os.path.realpath(image))
    except BaseException:
        _withdraw(side, side_path)
        raise
    _sync_folder(side_path)


def _withdraw(side: SideFile, side_path: str) -> None:
    """Remove an unfinished pair. Only removing the waiting image proves that none can finish it."""
    with suppress(CounterchainError, OSError):
        os.unlink(_waiting_path(side, side_path))
        if SideFile.read(side_path) == side:  # Another command may have won the name.
            os.unlink(side_path)


def _waiting_path(side: SideFile, side_path: str) -> str:
    return os.path.join(os.path.dirname(side_path), STAGING_PREFIX + side.salt.hex())


def _sync_folder(path: str) -> None:
    with suppress(OSError):  # Some file systems cannot, and a drop box cannot be opened.
        fd = os.open(os.path.dirname(path) or os.curdir, os.O_RDONLY)
        try:
            os.fsync(fd)
        finally:
            os.close(fd)
