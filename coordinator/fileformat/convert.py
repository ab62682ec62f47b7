"""Whole files, encrypted, decrypted and verified on any executor."""

from ...common.formats.secret import Secret
from ...common.storage.sinks import refuse_to_replace
from ...common.storage.sources import Location
from ..runtime.engine import Engine
from . import segments


def encrypt(
    engine: Engine, source: Location, output: Location, secret: Secret, processes: int
) -> None:
    refuse_to_replace(output, secret.path, secret.kind)
    engine.on_files(
        lambda job: segments.encrypt(job, secret, processes), source, output, encrypting=True
    )


def decrypt(engine: Engine, source: Location, output: Location | None, secret: Secret) -> None:
    """With no `output`, only verify."""
    refuse_to_replace(output, secret.path, secret.kind)
    keep = output is not None
    engine.on_files(
        lambda job: segments.decrypt(job, secret, keep=keep), source, output, encrypting=False
    )
