"""Gives a new image and its side file their names, so that no crash leaves a false pair.

Two names cannot appear at once. So the whole image first waits under a hidden name made from its
salt, then the side file takes its name, and one rename completes the pair. A side file whose image
still waits has never protected anything: nothing opens with it. After kill -9 a second process
removes both, and after a power cut the next attempt does.
"""

import os
import time
from contextlib import closing, suppress

from ...common.arguments import Path
from ...common.errors import CounterchainError
from ...common.formats.side_file import SideFile, path_beside
from ...common.platform import locks, signals
from ...common.platform.cleaner import Cleaner
from ...common.platform.hidden_file import STAGING_PREFIX
from ...common.platform.syncing import sync_file, sync_folder
from ...common.platform.text_files import folder_of, hidden_text
from ...common.storage.files import File
from ...common.storage.staging import Staging

_REMOVE_SIDE_FILE = 'grep -qF -e "$2" -- "$1" && rm -f -- "$1"'
_CLEANER_SECONDS = 5


def is_unfinished(side: SideFile, side_path: str) -> bool:
    """Since it was read, a crashed command's cleaner may have removed it, and then its image."""
    return os.path.exists(_waiting_path(side, side_path)) or not os.path.exists(side_path)


def check_new_image(image: File) -> None:
    """Raise unless the name of this image's side file is free, or was left by a crash."""
    if image.is_stream:
        raise CounterchainError(
            f"{image.label} is not a file, so no side file can lie beside it",
            "name a file; to fill a device, copy the encrypted image onto it afterwards",
        )
    if image.is_mounted:
        raise CounterchainError(
            f"{image.label} is a mount point, so its side file would not be kept with it",
            "mount its folder instead",
        )
    side_path = path_beside(image.label)
    if os.path.isfile(side_path):
        _wait_for_cleaner(side_path)
        with suppress(CounterchainError):
            _withdraw(SideFile.read(side_path), side_path)
    if os.path.lexists(side_path):
        raise _taken(side_path)


def publish(staging: Staging, side: SideFile, image: Path) -> None:
    side_path = path_beside(image)
    waiting = _waiting_path(side, side_path)
    staging.finish(side.size)
    with (
        hidden_text(side_path, side.text(), staging.sync) as side_file,
        closing(
            Cleaner(waiting, _REMOVE_SIDE_FILE, side_path, side.salt.hex(), holds=side_file.fd)
        ),
        signals.committing(),
    ):
        with suppress(OSError):
            locks.lock(side_file.fd)
        try:
            staging.file.hide_as(waiting)
            side_file.create(side_path)
            if staging.sync and staging.replaced:  # A power cut must not cost both images.
                sync_file(side_file.fd)
                sync_folder(folder_of(side_path))
            staging.take_name(side_file.fd)
        except FileExistsError:
            raise _taken(side_path) from None
        finally:
            if not staging.in_place:
                _remove_side_file(side, side_path)


def _wait_for_cleaner(side_path: str) -> None:
    """It holds a lock on a crashed command's side file, and must not meet ours under that name."""
    deadline = time.monotonic() + _CLEANER_SECONDS
    with suppress(OSError), open(side_path, "rb") as file:
        while not locks.try_lock(file.fileno(), shared=True) and time.monotonic() < deadline:
            time.sleep(0.005)


def _withdraw(side: SideFile, side_path: str) -> None:
    """Remove an unfinished pair. Only removing the waiting image proves that none can finish it."""
    with suppress(OSError):
        os.unlink(_waiting_path(side, side_path))
        _remove_side_file(side, side_path)


def _remove_side_file(side: SideFile, side_path: str) -> None:
    with suppress(CounterchainError, OSError):
        if SideFile.read(side_path) == side:  # Another command may have won the name.
            os.unlink(side_path)


def _waiting_path(side: SideFile, side_path: str) -> str:
    return os.path.join(os.path.dirname(side_path), STAGING_PREFIX + side.salt.hex())


def _taken(side_path: str) -> CounterchainError:
    return CounterchainError(
        f"{side_path} exists already, and a side file is never overwritten",
        "choose another name, or delete it if you no longer need the image that it opens",
    )
