"""Several jobs on one coordinator: they share its memory and its workers, and no failures."""

import gc
import io
import os
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count

import pytest
from counterchain import Coordinator, CounterchainError
from counterchain.common.protocol import exchange
from counterchain.common.ranges import Range, Store
from counterchain.common.storage.base import Storage
from counterchain.common.storage.inputs import RangeInput
from counterchain.common.storage.memory import Nowhere
from counterchain.common.tasks import execute
from counterchain.common.watcher import Watcher
from counterchain.coordinator.hooks import CustomCoordinator, Executor, ExecutorConfig, Session
from counterchain.coordinator.runtime import budget, threads
from support import reference
from support.commands import wait_until
from support.jobs import check_job, needs_proc, running
from support.vectors import message

KEY, IV = bytes(range(32)), bytes(16)
MIB = 1 << 20


def in_background(call, *arguments, **options):
    """As a pool's `submit`, but a job that hangs fails its test, and not the whole run."""

    def work():
        try:
            future.set_result(call(*arguments, **options))
        except BaseException as error:
            future.set_exception(error)

    future = Future()
    threading.Thread(target=work, daemon=True).start()
    return future


class Zeros(Storage, Store):
    """A long input, which calls `on_read` with each offset."""

    def __init__(self, size, on_read=lambda _: None):
        self._size, self._on_read = size, on_read

    def open_input(self):
        return RangeInput(Range(self, 0, self._size))

    def open_output(self):
        raise NotImplementedError

    def read_into(self, offset, buffer):
        self._on_read(offset)
        buffer[:] = bytes(len(buffer))


@pytest.fixture(scope="module", params=[{"threads": 2}, {"threads": 3}, {"workers": 2}], ids=str)
def executor(request):
    with closing(ExecutorConfig(**request.param).open()) as executor:
        yield executor


def test_jobs_joined_by_pipes(anywhere, tmp_path):
    plaintext, stages = message(21 * MIB), 10
    paths = [tmp_path / str(number) for number in range(stages + 1)]
    paths[0].write_bytes(plaintext)
    for path in paths[1:-1]:
        os.mkfifo(path)
    calls = [anywhere.encrypt_file, anywhere.decrypt_file] * (stages // 2)
    jobs = [in_background(call, *paths[n : n + 2], key=KEY) for n, call in enumerate(calls)]
    for job in jobs:
        job.result(100)
    assert paths[-1].read_bytes() == plaintext


def test_a_job_that_is_blocked_with_the_whole_budget_holds_up_no_other(executor):
    blocked, go_on = threading.Event(), threading.Event()

    class Stuck(io.BytesIO):
        def write(self, data):
            if len(data) > MIB // 8:
                blocked.set()
                assert go_on.wait(60)
            return len(data)

    coordinator = CustomCoordinator(executor)
    stuck = in_background(coordinator.encrypt_file, Zeros(64 * MIB), Stuck(), key=KEY)
    assert blocked.wait(60)
    in_background(coordinator.encrypt_file, Zeros(64 * MIB), Nowhere(), key=KEY).result(60)
    go_on.set()
    stuck.result(60)


class Metered(Executor):
    """Notes the most bytes that all its sessions ever held. It runs tasks only when waited for."""

    slots, task_bytes = 4, 64 << 10

    def __init__(self):
        self.held = self.most = 0
        self.lock = threading.Lock()

    def session(self):
        return MeteredSession(self)

    def close(self):
        pass

    def add(self, size):
        with self.lock:
            self.held += size
            self.most = max(self.most, self.held)


class MeteredSession(Session):
    def __init__(self, meter):
        self._meter, self._tasks = meter, []

    def submit(self, tasks, placement=None):
        self._meter.add(sum(task.size for task in tasks))
        self._tasks += tasks

    def collect(self, wait):
        if not wait:
            return []
        finished = [(task := self._tasks.pop(0), execute(task))]
        self._meter.add(-task.size)
        return finished

    def end(self):
        return False


@pytest.mark.parametrize("mode", ["ctr", "ccm"])
def test_many_jobs_keep_to_one_budget(monkeypatch, one_thread, mode):
    """There are more jobs than tasks that fit in it, and all are under way at once."""
    monkeypatch.setattr(budget, "BUDGET_BYTES", 8 * Metered.task_bytes)
    options = {"mode": mode, "key": KEY, "iv": IV[:12] if mode == "ccm" else IV}
    plaintext, together = message(5 * MIB), threading.Barrier(24, timeout=60)
    ciphertext, watcher = one_thread.encrypt_raw(plaintext, **options), Watcher()
    watcher.started = lambda _: together.wait()
    coordinator = CustomCoordinator(meter := Metered(), watcher)
    jobs = [in_background(coordinator.decrypt_raw, ciphertext, **options) for _ in range(24)]
    assert all(job.result(100) == plaintext for job in jobs)
    assert meter.most <= 12 * Metered.task_bytes


def test_short_jobs_finish_beside_endless_ones(executor):
    enough, reads = threading.Event(), set()

    def on_read(offset):
        reads.add(offset)
        if enough.is_set():
            raise CounterchainError("enough")

    coordinator = CustomCoordinator(executor)
    endless = [
        in_background(coordinator.encrypt_file, Zeros(1 << 50, on_read), Nowhere(), key=KEY)
        for _ in range(12)
    ]
    wait_until(lambda: len(reads) > 4)
    try:
        for size in 100, MIB, 9 * MIB:
            job = in_background(coordinator.encrypt_raw, message(size), mode="cc", key=KEY, iv=IV)
            assert job.result(60) == reference.cc_encrypt(KEY, IV, message(size), 16)
    finally:
        enough.set()
    assert {job.exception(60).message for job in endless} == {"enough"}


def test_a_job_gets_past_another_that_fills_every_thread(monkeypatch):
    busy, go_on = threading.Semaphore(0), threading.Event()

    def stall_long_job(task):
        if task.kernel.key == KEY[:16]:
            busy.release()
            assert go_on.wait(60)
        return execute(task)

    monkeypatch.setattr(threads, "execute", stall_long_job)
    with closing(threads.Threads(3)) as pool:
        encrypt = CustomCoordinator(pool).encrypt_raw
        long_job = in_background(encrypt, bytes(3 * MIB), mode="ctr", key=KEY[:16], iv=IV)
        assert all(busy.acquire(timeout=60) for _ in range(3))
        in_background(check_job, pool).result(60)
        go_on.set()
        long_job.result(60)


def interrupted_at(step, call):
    """Make a call with Ctrl-C at its `step`th chance, and say whether it had that many."""
    chances = count(1)

    def profile(frame, event, _):
        ours = frame.f_globals["__name__"].startswith("counterchain")
        # Python handles signals on entering a function, and on returning from a built-in one.
        if ours and event in ("call", "c_return") and next(chances) == step:
            raise KeyboardInterrupt

    sys.setprofile(profile)
    try:
        with suppress(KeyboardInterrupt):
            call()
    finally:
        sys.setprofile(None)
    return next(chances) > step


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_at_any_moment_spares_the_other_jobs(executor):
    """The interrupted job may be carrying their messages, or recovering from the last Ctrl-C."""
    coordinator, done = CustomCoordinator(executor), threading.Event()
    plaintext = message(600_000)
    expected = reference.cc_encrypt(KEY, IV, plaintext, 16)

    def job():
        assert coordinator.encrypt_raw(plaintext, mode="cc", key=KEY, iv=IV) == expected

    def jobs():
        while not done.is_set():
            job()

    def interrupted_jobs():
        return next(step for step in count(1) if not interrupted_at(step, job))

    others = [in_background(jobs) for _ in range(2)]
    try:
        assert in_background(interrupted_jobs).result(100) > 100
    finally:
        done.set()
    assert [other.result(30) for other in others] == [None, None]
    in_background(coordinator.close).result(30)


def test_a_stalled_job_leaves_half_the_budget_to_others(monkeypatch):
    monkeypatch.setattr(budget, "STALL", 0)
    shared = budget.Budget()
    stalled, other = budget.Window(shared), budget.Window(shared)
    shared.windows |= {stalled, other}
    stalled.take(shared.size)

    def fill():
        while not other.full:
            other.take(MIB)

    stalled.blocking(fill)
    assert (other.held, shared.overdraft) == (shared.size // 2, 0)


@pytest.mark.parametrize(("stall", "overdraft"), [(0, MIB), (3600, 0)])
def test_only_stalled_streams_raise_the_budget(monkeypatch, stall, overdraft):
    """Two jobs hold all of it while they write. A third gets in at once, or when one is done."""
    monkeypatch.setattr(budget, "STALL", stall)
    shared, written = budget.Budget(), threading.Event()
    *holders, third = windows = [budget.Window(shared) for _ in range(3)]
    shared.windows.update(windows)
    for holder in holders:
        holder.take(shared.size // 2)
        in_background(holder.blocking, written.wait, 60)
    admitted = in_background(third.take, MIB)
    if not overdraft:
        wait_until(lambda: shared.queue)
        holders[0].adjust(-MIB)
    admitted.result(60)
    written.set()
    assert shared.overdraft == overdraft


@pytest.mark.parametrize("mode", ["cbc", "xex-ofb", "ctr"])
def test_a_failed_job_lets_go_of_the_callers_buffer(executor, monkeypatch, mode):
    def fail(*_):
        raise CounterchainError("a planted fault")

    monkeypatch.setattr(threads, "execute", fail)
    monkeypatch.setattr(exchange, "encode_task", fail)
    data = bytearray(20 * MIB)
    gc.disable()
    try:
        with suppress(CounterchainError):
            CustomCoordinator(executor).encrypt_raw(data, mode=mode, key=KEY, iv=IV)
            pytest.fail("the fault was not met")
        data.clear()
    finally:
        gc.enable()


def test_closing_waits_for_a_job_and_refuses_new_ones():
    reader, writer = os.pipe()
    coordinator, output = Coordinator(threads=2), io.BytesIO()
    output.flush = lambda: setattr(output, "flushed", True)

    def refuses():
        with suppress(CounterchainError):
            return not coordinator.encrypt_raw(b"", mode="cc", key=KEY)
        return True

    with open(reader, "rb") as source, ThreadPoolExecutor() as pool:
        with open(writer, "wb") as feed:
            job = pool.submit(coordinator.encrypt_file, source, output, key=KEY)
            wait_until(output.getvalue)
            closed = pool.submit(coordinator.close)
            wait_until(refuses)
            assert not closed.done()
            feed.write(message(9 * MIB))
        closed.result(60)
        assert output.flushed
        job.result(60)
    assert reference.read_file(output.getvalue(), KEY) == message(9 * MIB)


@needs_proc
@pytest.mark.parametrize("place", ["threads", "workers", "dask"])
def test_one_that_is_dropped_frees_its_threads_and_workers(request, place):
    def ours():
        """This process's threads, libzmq's too, and its main thread's children."""
        with open(f"/proc/self/task/{os.getpid()}/children") as children:
            return {*os.listdir("/proc/self/task"), *children.read().split()}

    choice = request.getfixturevalue("dask_hosts").address if place == "dask" else 3
    with Coordinator(**{place: choice}) as first:  # It starts whatever the process shares.
        first.encrypt_raw(bytes(8 * MIB), mode="cc", key=KEY)
    before, coordinator = ours(), Coordinator(**{place: choice})
    coordinator.encrypt_raw(bytes(8 * MIB), mode="cc", key=KEY)
    started = ours() - before
    assert started
    del coordinator
    gc.collect()
    wait_until(lambda: not any(running(int(number)) for number in started))
