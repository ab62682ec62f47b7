"""Local workers, against the same bytes through bare pyzmq and the same job on Dask."""

import os
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

from ...coordinator import Coordinator
from ..words import size_text
from .bare_link import Sockets, against_link, echoes, echoing, echoing_file
from .buffers import IV, KEY, Message, ours
from .pairing import Contender, time_pairs, timed
from .rows import Comparison, Row, Skipped, require_correct
from .workspace import Workspace, program, same_contents

_SMALL_JOB = 200_000


def _small_job(coordinator: Coordinator, message: Message) -> Contender:
    return ours(coordinator, message, mode="cc", key=KEY, iv=IV, processes=8)


def _large_job(
    workspace: Workspace, coordinator: Coordinator, sockets: Sockets, *goals: float
) -> Comparison:
    work, plaintext = f"{len(sockets)} workers", workspace.plaintext
    ciphertext, restored = workspace.folder / "from-workers", workspace.folder / "restored"
    coordinator.encrypt_file(plaintext, ciphertext, key=workspace.key, sync=False)
    coordinator.decrypt_file(ciphertext, restored, key=workspace.key, sync=False)
    require_correct(same_contents(plaintext, restored), work)
    ciphertext.unlink()
    restored.unlink()

    encrypt = timed(partial(coordinator.encrypt_file, plaintext, os.devnull, key=workspace.key))
    pairs = time_pairs(encrypt, echoing_file(sockets, plaintext), workspace.seconds)
    return against_link(work, workspace.size, pairs, *goals)


def workers(workspace: Workspace) -> Iterator[Row]:
    """Local workers, against as many processes that only echo the bytes"""
    message = Message(_SMALL_JOB)
    with Coordinator(workers=8) as coordinator, echoes(8) as sockets:
        baseline = echoing(sockets, memoryview(message.data), _SMALL_JOB // 8)
        pairs = time_pairs(_small_job(coordinator, message), baseline, 2 * workspace.seconds)
        yield against_link("8 workers", _SMALL_JOB, pairs, 0.7)
        yield _large_job(workspace, coordinator, sockets)
    with Coordinator(workers=2) as coordinator, echoes(2) as sockets:
        yield _large_job(workspace, coordinator, sockets, 0.7)


def dask(workspace: Workspace) -> Iterator[Row]:
    """Local workers, against the same tasks on as many Dask workers"""
    work = f"8 workers, {size_text(_SMALL_JOB)}"
    if not find_spec("distributed"):
        yield Skipped(work, "Dask is not installed: it comes with the `dask` extra")
        return
    with program("dask_peer", "8", str(workspace.folder)) as cluster:
        assert cluster.stdout
        if not (address := cluster.stdout.readline().strip()):
            yield Skipped(work, "Dask did not start: look above for its last output")
            return
        message = Message(_SMALL_JOB)
        with Coordinator(dask=address) as theirs, Coordinator(workers=8) as coordinator:
            jobs = _small_job(coordinator, message), _small_job(theirs, message)
            pairs = time_pairs(*jobs, 4 * workspace.seconds)
    yield Comparison(work, _SMALL_JOB, "Dask", pairs, (10,), None)
