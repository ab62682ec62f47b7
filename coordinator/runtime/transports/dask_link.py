"""The conversation with a Dask scheduler, and the judging of who may be sent a key."""

import asyncio
import ipaddress
import pkgutil
import threading
from collections.abc import Awaitable, Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import dask
import distributed
from distributed.comm.addressing import parse_address, parse_host_port

from ....common import parcel
from ....common.errors import ClusterError, CounterchainError
from ....common.protocol import wire
from ..scheduling.events import Failure
from ..scheduling.membership import ABSENT, SILENCE

T = TypeVar("T")

_TLS = ("tls", "wss")
_AUTHORITY = "distributed.comm.tls.ca-file"
_EXPOSED = Failure(
    "would be sent keys without TLS",
    "use tls:// addresses and Dask's distributed.comm.tls settings, or on a network that you "
    "trust pass --dask-plaintext",
)
_INSTALL = "install the same release of counterchain for the scheduler and every Dask worker"


class WorkerInfo(NamedTuple):
    """A worker, as the scheduler lists it."""

    threads: int
    heartbeat: float


def is_private(address: str) -> bool:
    """Whether traffic to a Dask address is encrypted or stays on one machine. Names may lie."""
    scheme, place = parse_address(address)
    if scheme in (*_TLS, "inproc"):
        return True
    try:
        host, _ = parse_host_port(place, 0)
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Link:
    """Its coroutines run on a thread of its own: `start` them."""

    def __init__(self, address: str, plaintext: bool) -> None:
        self._name, self._plaintext = f"the Dask scheduler at {address}", plaintext
        if not self._may_carry_keys(address):
            raise CounterchainError(f"{self._name} {_EXPOSED.reason}", _EXPOSED.hint)
        if parse_address(address)[0] in _TLS and not dask.config.get(_AUTHORITY):
            raise CounterchainError(
                f"{self._name} uses TLS, and Dask is configured with no certificates",
                f"set {_AUTHORITY}, .client.cert and .client.key in Dask's configuration",
            )
        self._client: Any = None
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        try:
            self.start(self._connect(address)).result()
            self.start(self._vet_scheduler()).result()
        except BaseException:
            self.close()
            raise

    def start(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        if self._thread is not threading.current_thread():  # The collector may run on any.
            self._thread.join()

    async def survey(self) -> dict[str, WorkerInfo]:
        try:
            workers = (await _in_time(self._client.scheduler.identity(n_workers=-1)))["workers"]
        except (OSError, RuntimeError, AttributeError):  # The last two, if the client gave up.
            raise ClusterError(f"lost {self._name}", "check that it still runs") from None
        return {name: WorkerInfo(w["nthreads"], w["last_seen"]) for name, w in workers.items()}

    async def vet(self, worker: str) -> Failure | wire.Description:
        """What a worker can do, or why it must get no task: `ABSENT`, if it is worth asking again.

        Dask logs the bytes of a task that it cannot unpickle, so this comes before any key is sent.
        """
        if not self._may_carry_keys(worker):
            return _EXPOSED
        try:
            answers = await _in_time(self._client.run(parcel.greet, workers=[worker]))
        except OSError:
            return ABSENT
        except CounterchainError as error:
            return Failure(f"is faulty: {error.message}", error.hint)
        except Exception as error:
            return _cannot_load(error)
        version, its_scheduler = answers[worker]
        failure = _mismatch(version) if self._may_carry_keys(its_scheduler) else _EXPOSED
        return failure or wire.Description(0, worker, await self._features(worker))

    async def _features(self, worker: str) -> tuple[str, ...]:
        try:
            answers = await _in_time(self._client.run(parcel.features, workers=[worker]))
        except Exception:  # The first release has no such function.
            return ()
        return tuple(answers[worker])

    async def run(self, worker: str, request: parcel.Parcel, share: str | None) -> parcel.Parcel:
        """Run a task on that worker or not at all, so that Dask never repeats it unseen."""
        # The name of a pure task would be a hash of its arguments, and so of the key.
        future = self._client.submit(parcel.serve, request, share, workers=[worker], pure=False)
        try:
            reply: parcel.Parcel = await future
        finally:
            future.release()
        return reply

    def _may_carry_keys(self, address: str) -> bool:
        return self._plaintext or is_private(address)

    def _serve(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closing.wait())
            if self._client:
                with suppress(OSError):  # The scheduler is gone or frozen.
                    runner.run(self._disconnect())

    async def _connect(self, address: str) -> None:
        client: Any = distributed.Client  # It has no annotations.
        options = {"asynchronous": True, "set_as_default": False, "direct_to_workers": False}
        try:
            self._client = client(address, timeout=SILENCE, **options)
            await self._client
        except (OSError, ValueError, TypeError, RuntimeError, ImportError) as error:
            cause = str(error.__cause__ or error).rpartition(">: ")[2]  # Less an object's repr.
            raise ClusterError(
                f"cannot reach {self._name}: {cause}",
                "check that it runs, and its address, such as tcp://127.0.0.1:8786; "
                "with tls://, check that one authority signed its certificate and yours",
            ) from None

    async def _disconnect(self) -> None:
        try:
            await self._client.close(timeout=2)
        finally:
            self._client.status = "closed"  # Or its finaliser would try again.

    async def _vet_scheduler(self) -> None:
        """The scheduler, too, unpickles every task."""
        try:
            name = f"{parcel.__name__}:wire.VERSION"
            version = await _in_time(self._client.run_on_scheduler(pkgutil.resolve_name, name))
            failure = _mismatch(version)
        except OSError:
            failure = Failure("does not answer", "check that it still runs")
        except Exception as error:
            failure = _cannot_load(error)
        if failure:
            raise ClusterError(f"{self._name} {failure.reason}", failure.hint)


async def _in_time(question: Awaitable[T]) -> T:
    """Wait a second at a time, so that a suspension of this process counts as only one."""
    answer = asyncio.ensure_future(question)
    try:
        for _ in range(round(SILENCE)):
            if (await asyncio.wait([answer], timeout=1))[0]:
                return answer.result()
        raise TimeoutError
    finally:
        answer.cancel()


def _cannot_load(error: Exception) -> Failure:
    return Failure(f"cannot load counterchain: {error}", _INSTALL)


def _mismatch(version: int) -> Failure | None:
    return None if version == wire.VERSION else Failure(str(wire.WrongVersion(version)), _INSTALL)
