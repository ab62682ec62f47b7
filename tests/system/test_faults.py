"""Faults on real processes and sockets, on loopback. docs/faults.md states what is checked."""

import random
import re
import resource
import signal
import socket
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial

import pytest
from counterchain.common.protocol import wire
from counterchain.coordinator.hooks import CustomCoordinator
from counterchain.coordinator.runtime.cluster import Cluster
from counterchain.coordinator.runtime.scheduling import scheduler
from counterchain.coordinator.runtime.transports import connection
from support.commands import command, run, wait_until
from support.dask_hosts import DaskHosts
from support.hosts import Hosts
from support.jobs import (
    Record,
    check_job,
    connect,
    finish,
    finish_all,
    megabytes,
    needs_proc,
    small_task,
)
from support.links import TRICKS, Proxy, Tamperer, listing

KEY = bytes(range(32))
ONE_CORE = "--threads", "1"


class Injector:
    """Calls `fault` in mid-job, as soon as `tasks` more have been submitted to a cluster."""

    def __init__(self, cluster, fault=None):
        self.fault, self.tasks = fault, 1
        self._submit = cluster.executor.dispatcher.submit
        cluster.executor.dispatcher.submit = self.submit

    def submit(self, mailbox, tasks, placement):
        for task in tasks:
            self._submit(mailbox, [task], placement)
            self.tasks -= 1
            if self.fault and not self.tasks:
                fault, self.fault = self.fault, None
                fault()


def check_file_job(cluster, folder, one_thread, seed):
    """Encrypt or decrypt on the cluster, and do the opposite on a thread."""
    plain, sealed, opened = (folder / name for name in ("plain", "sealed", "opened"))
    plain.write_bytes(random.Random(seed).randbytes(1_500_000))
    places = [CustomCoordinator(cluster.executor, record := Record()), one_thread]
    places[seed % 2].encrypt_file(plain, sealed, key=KEY)
    places[1 - seed % 2].decrypt_file(sealed, opened, key=KEY)
    right = opened.read_bytes() == plain.read_bytes()
    assert right, "wrong bytes"
    return record.results


@pytest.mark.timeout(600)
@pytest.mark.usefixtures("waits")
def test_two_hundred_faults(tmp_path, one_thread, monkeypatch):
    monkeypatch.setattr(connection, "_REDIAL_AFTER", 0.3)  # Each oversized reply costs one.
    with ExitStack() as stack:
        hosts = stack.enter_context(Hosts(tmp_path, 3, *ONE_CORE))
        proxy = stack.enter_context(Proxy(hosts.ports[1]))
        tamperer = stack.enter_context(Tamperer(hosts, 2))
        ports = hosts.ports[0], proxy.port, tamperer.port
        cluster = stack.enter_context(connect(listing(hosts, ports)))

        injector = Injector(cluster)

        def signal_with(number):
            return lambda: hosts.processes[0].send_signal(number)

        def slow_to(rate):
            return partial(setattr, proxy, "bits_per_second", rate)

        def played():
            """Every worker gets a task at a job's start, so this need not wait long."""
            while tamperer.tricks:
                check_job(cluster)

        # What happens in mid-job, and what repairs it afterwards.
        outages = {
            "killed": (lambda: hosts.kill(0), lambda: hosts.start(0)),
            "restarted": (lambda: (hosts.kill(0), hosts.start(0)), None),
            "frozen": (signal_with(signal.SIGSTOP), signal_with(signal.SIGCONT)),
            "slowed": (slow_to(4e6), slow_to(None)),
            "cut off": (proxy.cut, proxy.restore),
            "cut off and reset": (proxy.cut, lambda: (proxy.reset(), proxy.restore())),
            "reset": (proxy.reset, None),
        }
        tricks = TRICKS | {"late": tamperer.withhold}
        draw, felt = random.Random(1), Counter()
        names = [*outages, *tricks] * 10
        draw.shuffle(names)
        assert len(names) == 200

        for seed, name in enumerate(names):
            assert cluster.wait_for(3, 30), name
            wait_until(lambda: not any(member.status.held for member in cluster.members(30)))
            injector.fault, repair = outages.get(name, (None, played))
            injector.tasks = draw.randint(1, 12)
            tamperer.tricks.extend([tricks[name]] if name in tricks else [])
            if seed % 3:
                results = check_file_job(cluster, tmp_path, one_thread, seed)
            else:
                results = check_job(cluster, 1_500_000, seed)
            assert not injector.fault, "the job ended before its fault"
            felt[name] += any(result.attempts > 1 for result in results)
            if repair:
                repair()
        print("jobs in which a task ran again, of 10:", dict(felt))
        assert all(felt[name] for name in names if name not in ("doubled", "slowed")), felt


def encrypting(hosts, folder, *where):
    """A command in mid-job, which has more of its pipe to read."""
    (folder / "key").write_text(KEY.hex())
    (folder / "out").mkdir()
    where = where or ("--cluster", hosts.cluster_file)
    arguments = "encrypt", "-k", "key", "-o", "out/sealed", *where
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen(command(*arguments), cwd=folder, bufsize=0, **pipes)
    with suppress(BrokenPipeError):
        process.stdin.write(bytes(10 << 20))
    return process


def lose_every_worker(folder, number, seconds, words):
    """A busy machine may take longer. The scheduler's tests have the times, on a fake clock."""
    with Hosts(folder, 2, *ONE_CORE) as hosts, encrypting(hosts, folder) as process:
        started = time.monotonic()
        for worker in hosts.processes.values():
            worker.send_signal(number)
        said = process.communicate(bytes(5 << 20), timeout=90)[1].decode()
        assert time.monotonic() - started > seconds - 5
    assert process.returncode == 1
    assert "error: no worker can do the job" in said
    assert said.partition("error:")[2].count(words) == 2
    assert not list((folder / "out").iterdir())


def no_worker_at_the_start(folder):
    started = time.monotonic()
    with encrypting(Hosts(folder, 1), folder) as process:
        assert b"does not answer" in process.communicate(timeout=90)[1]
    assert time.monotonic() - started > 10
    assert not list((folder / "out").iterdir())


def lone_worker_that_comes_back(folder, fault):
    """After 13 s, in which it is first taken for silent."""
    with (
        Hosts(folder, 1, *ONE_CORE) as hosts,
        Proxy(hosts.ports[0]) as proxy,
        connect(listing(hosts, [proxy.port])) as cluster,
        ThreadPoolExecutor() as pool,
    ):
        fault, repair = {
            "cut": (proxy.cut, proxy.restore),
            "killed": (lambda: hosts.kill(0), lambda: hosts.start(0)),
        }[fault]
        Injector(cluster, fault)
        job = pool.submit(check_job, cluster)
        with pytest.raises(TimeoutError):
            job.result(13)
        repair()
        job.result()


def slow_link(folder):
    """The largest tasks, to a worker with credit for all of them, at 10 Mb/s."""
    with (
        Hosts(folder, 1, "--threads", "8") as hosts,
        Proxy(hosts.ports[0], 10e6) as proxy,
        connect(listing(hosts, [proxy.port])) as cluster,
    ):
        results = finish_all(cluster, [small_task(4 << 20) for _ in range(8)])
        assert {result.attempts for result in results} == {1}


def hold_tasks(cluster, seconds):
    send = cluster.executor.transport.send

    def send_held(worker, message, payload):
        held = message._replace(hold=seconds) if isinstance(message, wire.Run) else message
        send(worker, held, payload)

    cluster.executor.transport.send = send_held


def slow_task(folder):
    """Pinned, so that a moment of being taken for dead would fail it."""
    with Hosts(folder, 1, *ONE_CORE) as hosts, connect(hosts.cluster_file) as cluster:
        hold_tasks(cluster, 32.0)
        assert finish(cluster, small_task(), pin=0).attempts == 1


def suspend(*processes):
    """For longer than anything may stay silent."""
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    with pytest.raises(subprocess.TimeoutExpired):
        processes[0].wait(13)
    for process in processes:
        process.send_signal(signal.SIGCONT)


def suspended_and_cut_off(folder):
    """As a laptop wakes up: its connections have ended, and the workers are as they were."""
    with (
        Hosts(folder, 2, *ONE_CORE) as hosts,
        Proxy(hosts.ports[0]) as proxy,
        encrypting(hosts, folder, "--cluster", listing(hosts, [proxy.port, hosts.ports[1]])) as job,
    ):
        suspend(job)
        proxy.reset()
        said = job.communicate(bytes(40 << 20), timeout=90)[1].decode()
    assert job.returncode == 0
    assert "dropped" not in said
    assert "lost touch while this job was suspended" in said


def suspended_before_a_worker_is_up(folder):
    hosts = Hosts(folder, 1, *ONE_CORE)
    (folder / "key").write_text(KEY.hex())
    arguments = "encrypt", "-k", "key", "-o", "sealed", "plain", "--cluster", hosts.cluster_file
    (folder / "plain").write_text("text")
    with socket.create_server(("127.0.0.1", hosts.ports[0])) as stand_in:
        job = subprocess.Popen(command(*arguments), cwd=folder)
        stand_in.accept()[0].close()
    suspend(job)
    with hosts:
        assert job.wait(60) == 0


def suspended_with_a_question_to_dask(folder):
    with DaskHosts(folder) as dask:
        dask.add_workers(1)
        with encrypting(None, folder, "--dask", dask.address) as job:
            dask.scheduler.send_signal(signal.SIGSTOP)
            with pytest.raises(subprocess.TimeoutExpired):
                job.communicate(timeout=2)
            suspend(job, dask.scheduler)
            assert (job.wait(90), job.stderr.read()) == (0, b"")


WAITS = {
    "suspended and cut off": suspended_and_cut_off,
    "suspended at the start": suspended_before_a_worker_is_up,
    "suspended on Dask": suspended_with_a_question_to_dask,
    "all killed": partial(lose_every_worker, number=9, seconds=20, words="dropped its connection"),
    "all frozen": partial(lose_every_worker, number=signal.SIGSTOP, seconds=30, words="worker 1"),
    "none at the start": no_worker_at_the_start,
    "cut off and back": partial(lone_worker_that_comes_back, fault="cut"),
    "restarted behind a tunnel": partial(lone_worker_that_comes_back, fault="killed"),
    "a slow link": slow_link,
    "a slow task": slow_task,
}


@pytest.fixture(scope="module")
def waits(tmp_path_factory):
    """These spend their time waiting, so they do it together, and beside the 200 faults."""
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(len(WAITS)) as pool:
        patch.setattr(scheduler, "PATIENCE", 90)  # For a slow restart. Commands keep their own.
        yield {name: pool.submit(WAITS[name], tmp_path_factory.mktemp("wait")) for name in WAITS}


@pytest.mark.parametrize("name", WAITS)
def test_stated_times(waits, name):
    waits[name].result()


def test_a_host_that_comes_up_late_joins_the_job(tmp_path):
    hosts, record = Hosts(tmp_path, 2, *ONE_CORE), Record()
    with ExitStack() as stack:
        stack.push(hosts)
        hosts.start(0)
        cluster = Cluster.dial(hosts.cluster.addresses(), record)
        stack.callback(cluster.close)
        session, results = cluster.executor.ready(30, grace=0).session(), []
        hold_tasks(cluster, 1.0)
        session.submit([small_task() for _ in range(60)])
        while not record.warnings:
            assert len(results) < 60
            results += session.collect(wait=True)
        assert "does not answer; going on without it" in record.warnings[0]
        hosts.start(1)
        while len({result.worker for _, result in results}) < 2:
            assert len(results) < 60
            results += session.collect(wait=True)


@needs_proc
def test_a_killed_coordinators_memory_is_freed_and_the_next_job_is_served(tmp_path):
    with Hosts(tmp_path, 1, "--threads", "4") as hosts:
        fresh = megabytes(worker := hosts.processes[0])
        with encrypting(hosts, tmp_path) as process:
            process.stdin.write(bytes(60 << 20))
            process.kill()
        assert megabytes(worker, "VmHWM") > fresh + 4
        wait_until(lambda: megabytes(worker) < fresh + 4)
        with connect(hosts.cluster_file) as cluster:
            assert cluster.members(30)[0].status.tasks == 0
            check_job(cluster)
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.usefixtures("patient")
def test_four_coordinators_at_once(tmp_path):
    def jobs(seed):
        with connect(hosts.cluster_file, record := Record()) as cluster:
            for number in range(10):
                assert len({o.worker for o in check_job(cluster, 2 << 20, seed + number)}) == 2
        return record.warnings

    with Hosts(tmp_path, 2, *ONE_CORE) as hosts, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(jobs, [0, 100, 200, 300])) == [[]] * 4


@pytest.mark.timeout(300)
def test_sixty_four_workers_serve_one_job_from_a_low_limit_on_open_files():
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 1024))

    data = random.Random(0).randbytes(32 << 20)
    arguments = "raw", "encrypt", "--mode", "ctr", "--key-hex", KEY.hex(), "--iv-hex", "00" * 16
    result = run(*arguments, "--workers", 64, "-v", input=data, preexec_fn=limit, patient=True)
    right = result.stdout == run(*arguments, "--threads", 1, input=data).stdout
    assert right, "wrong bytes"
    assert len(set(re.findall(rb"local-\d+", result.stderr))) == 64, result.stderr


@needs_proc
@pytest.mark.timeout(300)
def test_memory_is_flat_over_ten_thousand_jobs(tmp_path):
    """Each with a key of its own, from a new coordinator after every hundred."""
    readings = []
    with Hosts(tmp_path, 1, *ONE_CORE) as hosts:
        for hundred in range(100):
            with connect(hosts.cluster_file) as cluster:
                for job in range(100):
                    check_job(cluster, 70_000 if job % 4 else 1000, 100 * hundred + job)
            readings.append(megabytes(hosts.processes[0]))
    print(f"MB after 1,000 jobs: {readings[9]:.2f}, after 10,000: {readings[-1]:.2f}")
    assert min(readings[-10:]) < max(readings[:10]) + 1
