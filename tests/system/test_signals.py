"""Signal each writing command at random moments, from its start to its exit.

The result is right bytes with status 0, or another status with the old output intact. There is no
traceback and no debris.
"""

import os
import random
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from support.attempts import OUR_CODE, ROUNDS, Attempt, workplace
from support.installations import PROGRAMS
from support.strace import Call, read_calls, stops, strace
from support.writers import PLAIN, WRITERS

pytestmark = pytest.mark.timeout(120 * ROUNDS)

SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
COMMITTING = re.compile("truncate|sync|link(at)?$|rename")
CASES = WRITERS | {
    "encrypt from a pipe on workers": WRITERS["encrypt from a pipe"]._replace(
        line="cat plain | encrypt -k key -o out --workers 2"
    )
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    with workplace(tmp_path_factory.mktemp("signals")) as place:
        yield place.root


def rehearse(writer, root):
    """How long the command takes, its main thread's calls, and which of them are on its files."""
    with Attempt(writer, root) as attempt:
        started = time.monotonic()
        attempt.start(*strace(attempt.logs, "%file,%desc,%signal", threads=False))
        attempt.wait()
        seconds = time.monotonic() - started
        assert attempt.status == 0, attempt.said
        calls = read_calls(attempt.logs, attempt.process.pid)
    return seconds, calls, [at for at, call in enumerate(calls) if call.touches(attempt.places)]


def moments(writer, root, draw):
    """Times since the start, and calls: a commit is too short to hit by time."""
    seconds, calls, own = rehearse(writer, root)
    steps = [at for at in own if COMMITTING.search(calls[at].name)] or own
    job, commit = calls[own[0] : steps[-1]], calls[steps[0] - 1 : own[-1] + 1]
    return [
        job[0],
        *(draw.uniform(0, seconds) for _ in range(4 * ROUNDS)),
        *draw.choices(job, k=2 * ROUNDS),
        *draw.choices(commit, k=5 * ROUNDS),
        calls[steps[-1]],
        *draw.choices(calls[own[-1] :], k=2 * ROUNDS),
    ]


def is_starting(process):
    """Whether it has yet to load the kernels."""
    mapped = Path(f"/proc/{process.pid}/maps").read_text()
    return bool(mapped) and "_native" not in mapped


def faults_of(attempt, starting=False):
    """A Ctrl-C before our first line is CPython's to report: early, and with no frame of ours."""
    faults = attempt.faults() + attempt.debris()
    if "Traceback" in attempt.said and (not starting or OUR_CODE.search(attempt.said)):
        faults.append("a traceback")
    return faults


def interrupt(writer, root, moment, seed, among=SIGNALS):
    draw = random.Random(seed)
    first, *later = numbers = draw.choices(among, k=draw.choice([1, 1, 2]))
    with Attempt(writer, root) as attempt:
        if isinstance(moment, Call):
            inject = f"{moment.name}:signal=STOP:when={moment.number}"
            attempt.start(*strace(attempt.logs, moment.name, inject, threads=False))
            stops(attempt.process)
        else:
            attempt.start()
            time.sleep(moment)
        pid = attempt.process.pid
        # A terminal signals the whole group, so that the producer dies too and its pipe ends.
        target = -attempt.group if attempt.producer or draw.random() < 0.5 else pid
        starting = is_starting(attempt.process)
        os.kill(target, first)
        os.kill(pid, signal.SIGCONT)
        for number in later:
            time.sleep(10 ** draw.uniform(-4, -2))
            os.kill(target, number)
        attempt.wait()
        faults = faults_of(attempt, starting and signal.SIGINT in numbers)
    sent = " and ".join(number.name for number in numbers)
    return attempt.status, faults and [f"{sent} at {moment}: {'; '.join(faults)}\n{attempt.said}"]


@pytest.mark.parametrize("name", CASES)
def test_a_signal_gives_right_bytes_or_leaves_the_old_output(root, name):
    draw, writer = random.Random(name), CASES[name]
    chosen = moments(writer, root, draw)
    seeds = [draw.random() for _ in chosen]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(partial(interrupt, writer, root), chosen, seeds))
    faults = [fault for _, found in results for fault in found]
    print(f"{name}: {len(results)} moments, with {len(faults)} faults")
    assert not faults, "\n".join(faults)
    assert {status == 0 for status, _ in results} == {False, True}


def test_ctrl_c_is_quiet_from_our_first_line(root):
    writer = WRITERS["encrypt over old"]
    _, calls, _ = rehearse(writer, root)
    imports = [call for call in calls if call.name == "openat" and OUR_CODE.search(call.arguments)]
    results = [interrupt(writer, root, call, 1, [signal.SIGINT]) for call in imports[:12]]
    faults = [fault for _, found in results for fault in found]
    assert not faults, "\n".join(faults)
    assert {status == 0 for status, _ in results} == {False}


@pytest.mark.parametrize("number", SIGNALS, ids=lambda number: number.name)
@pytest.mark.parametrize("where", ["--threads 2", "--workers 2"])
def test_a_signal_swallowed_by_a_destructor_commits_no_cut_file(root, where, number):
    writer = WRITERS["encrypt over old"]._replace(line=f"cat | encrypt -k key -o out {where}")
    with Attempt(writer, root) as attempt:
        attempt.start(sys.executable, "-P", PROGRAMS / "swallowing.py", number.name)
        attempt.producer.stdin.write(PLAIN[:-1000])  # More than pipes hold, so the job has begun.
        attempt.producer.stdin.flush()
        attempt.process.send_signal(signal.SIGUSR1)
        attempt.wait()
        assert attempt.producer.wait() == -number
        assert attempt.status != 0
        assert not faults_of(attempt), attempt.said
