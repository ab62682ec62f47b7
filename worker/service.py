"""What a worker does with each request. It keeps nothing of a job once a task is answered."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from ..common import _native
from ..common.platform.machine import host_id, load_average
from ..common.protocol import wire
from ..common.self_test import self_test
from ..common.tasks import MAX_TASK_BYTES
from ..common.version import VERSION
from . import short_tasks
from .governor import Governor

CLIENTS_AT_FULL_QUOTA = 4

_ZEROS = memoryview(bytes(MAX_TASK_BYTES))  # Never written to, so it takes no memory.


class Reply(NamedTuple):
    client: bytes
    message: wire.Message
    payload: memoryview | None = None


class _Request(NamedTuple):
    client: bytes
    run: wire.Run
    payload: memoryview | None
    arrived: float


class Service:
    """Used by the server's thread alone. Other threads only run tasks, and call `finished`."""

    def __init__(self, cores: int, share: str | None, finished: Callable[[Reply], None]) -> None:
        self_test()
        self.quota = 2 * cores + 2
        """The most tasks held for one client, which bounds the memory that it can take."""
        self._cores, self._share, self._finished = cores, share, finished
        self._governor = Governor(share)
        self._pool = ThreadPoolExecutor(cores)
        self._pool.submit(int)  # Start one thread now, since later there may be none to be had.
        self._held: dict[bytes, set[int]] = {}
        """Each client's tasks, from their arrival until their replies leave."""
        self._queued: dict[tuple[bytes, int], _Request] = {}
        """Those not yet begun. Whoever pops one owns it: a thread, or `forget`."""
        self._received = self._processed = 0
        self._counting = threading.Lock()
        self._host_id, self._instance = host_id(), os.urandom(16).hex()

    @property
    def idle(self) -> bool:
        return not self._held

    @property
    def tasks(self) -> int:
        return sum(map(len, self._held.values()))

    def answer_directly(
        self, header: bytes, payload: memoryview | None
    ) -> tuple[bytes, bytes] | None:
        """The encoded reply to a short, plain task, if that is what came. Else use `handle`."""
        if self._held or payload is None:
            return None
        if frames := short_tasks.answer(header, payload):
            self._received += 1
            self._processed += len(payload)  # No other thread has a task.
        return frames

    def handle(
        self, client: bytes, header: bytes, payload: memoryview | None, connected: bool = True
    ) -> Reply | None:
        """The reply, unless it will come through `finished`.

        A client that is not known to be `connected` has either gone or only just come: its first
        ping can overtake the news of its connection. So only its tasks are dropped.
        """
        try:
            message = wire.decode(header)
        except wire.Malformed as error:
            return Reply(client, wire.Refusal(0, f"the client {error}", ""))
        if isinstance(message, wire.Run):
            if not connected:
                return None
            self._received += 1
            long = not short_tasks.is_short(message, payload)
            request = _Request(client, message, payload, time.perf_counter())
            return self._queue(request) if self._held or long else self._perform(request)
        if isinstance(message, wire.Ping):
            return Reply(client, self._pong(client, message.serial))
        if isinstance(message, wire.Describe):
            description = wire.Description(message.id, self._instance, processed=self._processed)
            return Reply(client, description)
        if isinstance(message, wire.Probe):
            return Reply(client, wire.Echo(message.id), _ZEROS[: message.size])
        return Reply(client, wire.Refusal(0, "the client sent a reply", ""))

    def release(self, client: bytes, id: int) -> None:
        """Forget a task, just as its reply leaves: no pong may miss both."""
        held = self._held[client]
        held.remove(id)
        if not held:
            del self._held[client]

    def forget(self, client: bytes) -> None:
        """Drop the queued tasks, keys and all, of a client that has gone."""
        for id in list(self._held.get(client, ())):
            if self._queued.pop((client, id), None):
                self.release(client, id)

    def _queue(self, request: _Request) -> Reply | None:
        client, run, *_ = request
        held = self._held.get(client, ())
        full = len(held) >= self.quota or self.tasks >= CLIENTS_AT_FULL_QUOTA * self.quota
        if full or run.id in held:
            return Reply(client, wire.Busy(run.id))
        self._held.setdefault(client, set()).add(run.id)
        self._queued[client, run.id] = request
        with suppress(RuntimeError):  # No further thread could start, but the task is queued.
            self._pool.submit(self._run_queued, client, run.id)
        return None

    def _run_queued(self, client: bytes, id: int) -> None:
        if request := self._queued.pop((client, id), None):
            self._finished(self._perform(request))

    def _perform(self, request: _Request) -> Reply:
        client, run, payload, arrived = request
        reply = Reply(client, *self._governor.answer(run, payload, arrived))
        if isinstance(reply.message, wire.Result):
            with self._counting:
                self._processed += sum(run.source_spans[1::2]) or len(payload or b"")
        return reply

    def _pong(self, client: bytes, serial: int) -> wire.Pong:
        return wire.Pong(
            serial=serial,
            held=tuple(self._held.get(client, ())),
            release=VERSION,
            host_id=self._host_id,
            cores=self._cores,
            backends=tuple(_native.backends()),
            load=load_average(),
            tasks=self.tasks,
            received=self._received,
        )
