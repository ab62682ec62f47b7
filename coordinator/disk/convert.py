"""Whole images, encrypted and decrypted on any executor."""

import os
from collections.abc import Iterator

from ...common.errors import CounterchainError
from ...common.formats.keys import Path
from ...common.formats.secret import SALT_BYTES, Secret
from ...common.formats.side_file import SideFile
from ...common.modes import sector_cbc
from ...common.modes.base import Job, Step
from ...common.modes.registry import prepare
from ...common.storage.sinks import is_stream, refuse_to_replace
from ...common.storage.sources import Location, label_of
from ...common.storage.staging import Staging
from ..runtime.engine import Engine
from . import pairing
from .volume import Volume


def make_way(output: Path) -> None:
    """Raise unless a new image and its side file can have this name."""
    if is_stream(label := label_of(output)):
        raise CounterchainError(
            f"{label} is not a file, so no side file can lie beside it",
            "name a file; to fill a device, copy the encrypted image onto it afterwards",
        )
    pairing.make_way(output)


def encrypt(
    engine: Engine, source: Location, output: Path, secret: Secret, sector_size: int
) -> None:
    refuse_to_replace(output, secret.path, secret.kind)
    make_way(output)
    side = SideFile(0, sector_size, secret.new_argon2(), os.urandom(SALT_BYTES))
    key, check_key = side.derive(secret, label_of(output))
    mode, request = prepare(mode=sector_cbc.SECTOR_CBC.name, key=key, sector_size=sector_size)

    def commit(staging: Staging, size: int) -> None:
        pairing.publish(staging, side._replace(size=size).signed(check_key), output)

    engine.on_files(
        lambda job: mode.encrypt(job, request), source, output, encrypting=True, commit=commit
    )


def decrypt(engine: Engine, volume: Volume, output: Location) -> None:
    def steps(job: Job) -> Iterator[Step]:
        if job.size is not None:
            volume.check_size(job.size)
        for piece in job.pieces(volume.sector_size, spread=True):
            end = piece.offset + len(piece.data)
            if piece.last or end > volume.size:
                volume.check_size(end)
            inside = piece._replace(data=piece.data[: volume.size - piece.offset])
            yield sector_cbc.step(volume.decrypt, inside, volume.sector_size)
            if end > volume.size:
                return

    volume.guard_against(output)
    engine.on_files(lambda job: job.transform(steps(job)), volume.image, output, encrypting=False)
