"""Real jobs on model workers that flip bits, on a fake clock. Only the transport is replaced."""

import heapq
import random
from collections import Counter
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace
from unittest.mock import patch

from counterchain.common.errors import ClusterError
from counterchain.common.formats import codec
from counterchain.common.formats.keyring import Keyring
from counterchain.common.formats.secret import Secret
from counterchain.common.platform import running_clock
from counterchain.common.protocol import exchange, wire
from counterchain.common.ranges import gather
from counterchain.common.storage.comparison import Comparison
from counterchain.common.storage.files import File
from counterchain.common.storage.memory import Nowhere
from counterchain.common.tasks import execute
from counterchain.coordinator.runtime import checking, remote
from counterchain.coordinator.runtime.runner import Runner
from counterchain.coordinator.runtime.scheduling import events
from counterchain.coordinator.runtime.threads import Threads
from counterchain.coordinator.runtime.transports.base import Envelope, Transport

from .jobs import Record
from .reference import read_file

KEY = bytes(range(32))
FLIPS = ["input", "output", "states", "tags"]
HANG = 1000


class Worker:
    def __init__(self, flips=None, chance=1.0, old=False, stalls=0.0, after=0, same_bit=False):
        """Past its first `after` tasks, it flips a bit with some `chance`, in one of `FLIPS`."""
        self.flips, self.chance, self.after, self.same_bit = flips, chance, after, same_bit
        self.old = old
        """Whether it knows only the first release's messages."""
        self.stalls = stalls
        """The chance that a task takes seconds, and so is given to another worker too."""
        self.held, self.runs = set(), []

    def execute(self, draw, task, may_overwrite):
        def flipped(data):
            data = bytearray(data)
            if data:
                data[0 if self.same_bit else draw.randrange(len(data))] ^= 1
            return bytes(data)

        flips = self.flips if len(self.runs) > self.after and draw.random() < self.chance else None
        if flips == "input" and task.data:
            task.data = (memoryview(flipped(gather(task.data))),)
        result = execute(task, may_overwrite)
        if flips == "output" and result.output is not None:
            result.output = memoryview(flipped(result.output))
        elif flips in ("states", "tags"):
            flips = flips if result.tags else "states"  # A whole segment keeps its tags.
            setattr(result, flips, flipped(getattr(result, flips)))
        return result


class FakeLan(Transport):
    task_bytes = min_task_bytes = 1024

    def __init__(self, hosts, folder, seed=0):
        self.hosts, self.workers, self.now = hosts, len(hosts), 0.0
        self._folder, self._draw = str(folder), random.Random(seed)
        self._agenda, self._order = [], count()
        self._after(0, self._tick)

    def send(self, worker, message, payload):
        header, host = wire.encode(message), self.hosts[worker]
        if host.old and b"named-" in header[:16]:
            raise AssertionError("an old worker was sent a new kind of task")
        if isinstance(message := wire.decode(header), wire.Run):
            host.held.add(message.id)
            seconds = self._draw.uniform(0.002, 0.02)
            if self._draw.random() < host.stalls:
                seconds = self._draw.uniform(0.3, 4)
            payload = payload and memoryview(bytearray(payload))
            self._after(seconds, self._run, worker, message, payload)
        else:
            self._after(0.001, self._answer, worker, message)

    def receive(self, wait):
        assert self.now < HANG, "the job hangs"
        if wait:
            self.now, _, action, arguments = heapq.heappop(self._agenda)
            yield action(*arguments)

    def wake(self):
        pass

    def name(self, worker):
        return f"host-{worker}"

    title = name

    def close(self):
        """Whatever is still running now finishes, and writes where it can."""
        for _, _, action, arguments in self._agenda[:]:
            action(*arguments)

    def _after(self, seconds, action, *arguments):
        heapq.heappush(self._agenda, (self.now + seconds, next(self._order), action, arguments))

    def _tick(self):
        self._after(0.05, self._tick)
        return events.Tick()

    def _answer(self, worker, message):
        host = self.hosts[worker]
        if isinstance(message, wire.Ping):
            reply = wire.Pong(message.serial, tuple(host.held), "", "", 1, (), 0.0, 0, 0)
        elif host.old:
            reply = wire.Refusal(0, "the client sent bytes that are not a message", "")
        else:
            reply = wire.Description(message.id, str(id(host)))
        return Envelope(worker, reply, None)

    def _run(self, worker, run, payload):
        host = self.hosts[worker]
        host.held.remove(run.id)
        host.runs.append(run)
        with patch.object(exchange, "execute", lambda *a, **k: host.execute(self._draw, *a, **k)):
            reply, output = exchange.answer(run, payload, self._folder)
        return Envelope(worker, wire.decode(wire.encode(reply)), output)


@contextmanager
def on_its_clock(lan, seed=0):
    with (
        patch.object(lan, "clock", lambda: lan.now),
        patch.object(checking, "_random", random.Random(seed)),
        patch.object(running_clock, "time", SimpleNamespace(time=lambda: lan.now)),
    ):
        yield


def run_job(verb, hosts, folder, *, shared, check="all", size=20_000, seed=0):
    """Insist that a job that succeeds gives the right bytes. Return its warnings."""
    plaintext, secret = random.Random(seed).randbytes(size), Keyring([Secret.of(KEY, None)])
    plain, sealed, opened = (folder / name for name in ("plain", "sealed", "opened"))
    plain.write_bytes(plaintext)

    def encrypt(job):
        codec.encrypt(job, secret, 4, 2048)

    if verb != "encrypt":
        Runner(Threads(1), Record()).run(encrypt, File(plain), File(sealed, sync=False))
    plan, source, output = {
        "encrypt": (encrypt, plain, File(sealed, sync=False)),
        "decrypt": (lambda job: codec.decrypt(job, secret), sealed, File(opened, sync=False)),
        "verify": (lambda job: codec.decrypt(job, secret, keep=False), sealed, Nowhere()),
        "against": (
            lambda job: codec.decrypt(job, secret),
            sealed,
            Comparison(File(plain), File(sealed)),
        ),
    }[verb]

    lan, record = FakeLan(hosts, folder, seed), Record()
    with on_its_clock(lan, seed):
        executor = remote.Remote(lan, record).ready()
        runner = Runner(executor, record, str(folder) if shared else None, check)
        runner.run(plan, File(source), output)
    lan.close()

    if verb == "encrypt":
        try:
            assert read_file(sealed.read_bytes(), KEY) == plaintext
        except AssertionError:
            raise AssertionError("wrong bytes") from None
    elif verb == "decrypt":
        assert opened.read_bytes() == plaintext, "wrong bytes"
    return [warning for warning in record.warnings if warning.startswith("host-")]


def run_schedule(seed, folder, check="all"):
    """One job on a random cluster with some faulty workers. Returns a tally of what happened."""
    draw = random.Random(seed)
    hosts = [
        Worker(
            flips=draw.choice([*FLIPS, None, None, None]),
            chance=draw.choice([1, 0.3, 0.05]),
            old=draw.random() < 0.15,
            stalls=draw.choice([0, 0, 0.2]),
            after=draw.choice([0, 3]),
        )
        for _ in range(draw.randint(1, 4))
    ]
    verb = draw.choice(["encrypt", "encrypt", "decrypt", "decrypt", "verify", "against"])
    size, shared = draw.choice([0, 2048, draw.randrange(30_000)]), draw.random() < 0.6
    try:
        warnings = run_job(verb, hosts, folder, shared=shared, check=check, size=size, seed=seed)
    except ClusterError:
        assert all(host.flips for host in hosts), "it gave up with a sound worker left"
        return Counter(["gave up"])
    for index, host in enumerate(hosts):
        named = sum(f"host-{index} " in warning for warning in warnings)
        assert named <= bool(host.flips), "a sound worker was blamed, or one was named twice"
    return Counter(["finished"] + ["caught"] * len(warnings))
