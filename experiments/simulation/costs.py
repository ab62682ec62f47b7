"""What a job costs besides its kernels and its links, and how that is measured."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import zmq

from ...common.errors import trying_to
from ...common.platform.clocks import CPU_TICK
from ...common.platform.machine import core_count
from ...common.protocol import sockets
from ...coordinator.hooks import CustomCoordinator, Executor, ExecutorConfig
from ...coordinator.hooks.clusters import ZeroMQ

_TINY, _MANY = 1024, 32
_LARGE = 8 << 20
_PAUSE = 1e-3
"""A real job waits on its links, and then finds its caches cold and the other threads asleep."""


@dataclass(frozen=True)
class Costs:
    """In seconds. `Costs()` is a coordinator that costs nothing."""

    job: float = 0.0
    """To begin and end a job in memory."""
    file_job: float = 0.0
    """The same between files."""
    task: float = 0.0
    """To cut a task, place it, send it and take its result."""
    hand_overs: float = 0.0
    """What a task's round trip loses in sockets and between threads."""
    copy: float = 0.0
    """For each byte of output in memory."""
    file: float = 0.0
    """To read a byte of a file and write one, in the page cache."""
    check: float = 0.0
    """To check a byte of a file."""
    curve: float = 0.0
    """To seal a byte and send it, or to receive one and open it."""
    cores: int = 1
    """The coordinator's."""


REFERENCE_CPU = "two cores of a 2.6 GHz Intel Xeon"
REFERENCE = Costs(
    job=5.8e-4,
    file_job=2e-3,
    task=1.6e-4,
    hand_overs=6e-5,
    copy=5.8e-10,
    file=1.1e-9,
    check=8.8e-10,
    curve=1.3e-9,
    cores=2,
)
"""The medians of what `measure_costs` gave there, for predictions that must not vary."""


MEASURABLE = not CPU_TICK
"""A coarse CPU clock, such as that of Windows, cannot time jobs of under a millisecond."""


def local_costs() -> Costs:
    """This machine's, or the reference where they cannot be measured."""
    return measure_costs() if MEASURABLE else REFERENCE


class _Time(NamedTuple):
    working: float
    """On this thread's own CPU clock, which other programs hardly disturb."""
    waiting: float


def measure_costs() -> Costs:
    """Time real jobs on one local worker, for about a second."""
    with closing(ExecutorConfig(workers=1).open()) as executor:
        executor.task_bytes = _TINY
        one, many = _time_raw(executor, _TINY, 31), _time_raw(executor, _MANY * _TINY, 9)
        executor.task_bytes = ZeroMQ.min_task_bytes
        raw = _time_raw(executor, _LARGE, 5)
        empty = _time_file(executor, _TINY, "none")
        unchecked, checked = (_time_file(executor, _LARGE, check) for check in ("none", "all"))

    def beyond(more: _Time, less: float) -> float:
        return max(0.0, more.working - less)

    task = beyond(many, one.working) / (_MANY - 1)
    further_tasks = task * (_LARGE // executor.task_bytes - 1)
    return Costs(
        job=beyond(one, task),
        file_job=beyond(empty, task),
        task=task,
        hand_overs=one.waiting,
        copy=beyond(raw, one.working + further_tasks) / _LARGE,
        file=beyond(unchecked, empty.working + further_tasks) / _LARGE,
        check=beyond(checked, unchecked.working) / _LARGE,
        curve=_time_curve(),
        cores=core_count(),
    )


def _time_raw(executor: Executor, size: int, repeats: int) -> _Time:
    job = partial(CustomCoordinator(executor).encrypt_raw, out=bytearray(size))
    return _time(partial(job, bytes(size), mode="ctr", key=bytes(16), iv=bytes(16)), repeats)


def _time_file(executor: Executor, size: int, check: str) -> _Time:
    job = partial(CustomCoordinator(executor, check=check).encrypt_file, key=bytes(32), sync=False)
    with trying_to("time a job in the temporary folder"), TemporaryDirectory() as folder:
        (source := Path(folder, "in")).write_bytes(bytes(size))
        outputs = (Path(folder, str(number)) for number in range(_MANY))
        return _time(lambda: job(source, next(outputs)), 3)


def _time_curve() -> float:
    """Half of what a task takes from one socket to another over loopback TCP."""
    payload = memoryview(bytes(ZeroMQ.min_task_bytes))
    with zmq.Context() as context, context.socket(zmq.PAIR) as server:
        public, server.curve_secretkey = zmq.curve_keypair()
        server.curve_server = True
        with context.socket(zmq.PAIR) as client:
            client.curve_serverkey = public
            client.curve_publickey, client.curve_secretkey = zmq.curve_keypair()
            server.bind("tcp://127.0.0.1:*")
            client.connect(server.getsockopt_string(zmq.LAST_ENDPOINT))
            sockets.recycle_frames()

            def carry() -> None:
                client.send(payload, copy=False)
                server.recv(copy=False)

            return _time(carry, 21).waiting / (2 * len(payload))


def _time(job: Callable[[], object], repeats: int) -> _Time:
    """Waiting is what a busy host lengthens most, so its lower quartile counts."""
    job()
    working, waiting = [], []
    for _ in range(repeats):
        time.sleep(_PAUSE)
        started, used = time.perf_counter(), time.thread_time()
        job()
        working.append(time.thread_time() - used)
        waiting.append(time.perf_counter() - started - working[-1])
    return _Time(median(working), max(0.0, sorted(waiting)[repeats // 4]))
