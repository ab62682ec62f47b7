"""The plans that encrypt and decrypt a whole image."""

import os
from collections.abc import Callable, Iterator
from typing import SupportsIndex

from ...common.formats.secret import SALT_BYTES, Secret
from ...common.formats.side_file import SideFile
from ...common.modes.base import Chains, Job
from ...common.modes.registry import prepare
from ...common.modes.sector_cbc import SECTOR_CBC, SECTOR_SIZE, state_at
from ...common.ranges import Data
from ...common.storage.files import File
from ...common.storage.staging import Staging
from . import pairing
from .volume import Volume


def encryption(
    image: File, secret: Secret, sector_size: SupportsIndex
) -> tuple[Callable[[Job], None], File]:
    """The plan, and an output that is committed together with its side file."""
    pairing.check_new_image(image)
    side = SideFile(0, 0, secret.new_argon2(), os.urandom(SALT_BYTES))
    key, check_key = side.derive(secret, image.label)
    mode, request = prepare(SECTOR_CBC.name, key, sector_size=sector_size)

    def commit(staging: Staging, size: int) -> None:
        whole = side._replace(size=size, sector_size=request.settings[SECTOR_SIZE.name])
        pairing.publish(staging, whole.signed(check_key), image.label)

    return lambda job: mode.encrypt(job, request), image.committed_by(commit)


def decryption(volume: Volume) -> Callable[[Job], None]:
    def sectors(job: Job) -> Iterator[Data]:
        """Those of the image, which a device may go on past."""
        found = 0
        for chunk in job.chunks(volume.sector_size):
            start, found = found, found + len(chunk)
            if job.size is not None or found > volume.size or len(chunk) % volume.sector_size:
                volume.check_size(found)
            yield chunk[: volume.size - start]
            if found > volume.size:
                return
        volume.check_size(found)

    def plan(job: Job) -> None:
        job.reserve(volume.size)
        job.run(Chains(volume.decrypt, state_at(0, volume.sector_size), sectors(job)))

    return plan
