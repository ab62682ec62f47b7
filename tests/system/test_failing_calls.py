"""Fail the file system calls of each writing command in turn.

The result is right bytes with status 0, or a clear error with the old output intact and no debris.
A failed write, or a failed sync of data, never gives status 0.
"""

import os
import random
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import dropwhile, product

import pytest
from support.attempts import OUR_CODE, ROUNDS, Attempt, workplace
from support.strace import attached, read_calls, strace
from support.writers import WRITERS

pytestmark = pytest.mark.timeout(120 * ROUNDS)

NOT_STORAGE = re.compile(r"execve|getcwd|.*poll|ioctl.*(TCGETS|FIO)|fcntl.*F_[GS]ET(FD|FL|PIPE)")
NEEDS_SPACE = re.compile(r"write|sync|truncate|allocate|^link|rename|mkdir|setxattr|close|O_CREAT")
CHANGES_FILES = re.compile(
    r"write|sync|truncate|allocate|link|rename|mkdir|chmod|chown|(set|remove)xattr|O_CREAT"
)
EXHAUSTIVE = "encrypt over old"
SLOW_TO_START = ["encrypt on workers", "experiment run"]


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    with workplace(tmp_path_factory.mktemp("calls")) as place:
        yield place


def traced(attempt, calls, inject=None, threads=True):
    attempt.start(*strace(attempt.logs, calls, inject, threads))
    attempt.wait()
    return read_calls(attempt.logs, attempt.process.pid)


def calls_of(writer, root):
    """The calls on the job's own files when nothing fails, as far as strace tells them apart."""
    with Attempt(writer, root) as attempt:
        calls = traced(attempt, "%file,%desc")
        assert attempt.status == 0, attempt.said
    calls = dropwhile(lambda call: not OUR_CODE.search(call.arguments), calls)  # Python starts.
    own = (c for c in calls if c.touches(attempt.places) and not NOT_STORAGE.match(str(c)))
    return list({(call.name, call.number, call.in_main_thread): call for call in own}.values())


def chosen(name, calls, draw):
    """Every call that changes a file and a sample of the rest, which commands mostly share."""
    if name in SLOW_TO_START:
        return draw.sample(calls, min(len(calls), 20 * ROUNDS))
    if name == EXHAUSTIVE or ROUNDS > 1:
        return calls
    changing = [call for call in calls if CHANGES_FILES.search(str(call))]
    others = [call for call in calls if call not in changing]
    return changing + draw.sample(others, min(len(others), 12))


def fitting_error(call, draw):
    if call.name == "flock":
        return "ENOLCK"
    if call.name.startswith("dup") or "F_DUPFD" in call.arguments:
        return "EMFILE"
    return draw.choice(["EIO", "ENOSPC"]) if NEEDS_SPACE.search(str(call)) else "EIO"


def loses_data(call):
    if call.name == "sync_file_range":  # Unless it waits, it leaves errors to the next sync.
        return "WAIT" in call.arguments
    return bool(re.search("write|sync", call.name)) and not os.path.isdir(call.descriptor)


def judge(attempt, calls, may_be_redone=False):
    """The status and the faults, or None if threads took other turns and the call never came."""
    failed = [call for call in calls if call.injected]
    if not failed or not all(call.touches(attempt.places) for call in failed):
        return None
    faults = attempt.faults()
    if attempt.status or "unlink" not in failed[0].name:  # What cannot be removed must stay.
        faults += attempt.debris()
    if attempt.status == 0 and any(map(loses_data, failed)) and not may_be_redone:
        faults.append("status 0")
    if "Traceback" in attempt.said:
        faults.append("a traceback")
    elif attempt.status and not re.search("^error: ", attempt.said, re.MULTILINE):
        faults.append("no error message")
    return attempt.status, faults and [f"{failed[0]}: {'; '.join(faults)}\n{attempt.said}"]


def fail(writer, root, call, error):
    inject = f"{call.name}:error={error}:when={call.number}"
    with Attempt(writer, root) as attempt:
        return judge(attempt, traced(attempt, call.name, inject, threads=not call.in_main_thread))


def check(name, results):
    injected = list(filter(None, results))
    faults = [fault for _, found in injected for fault in found]
    print(f"{name}: {len(injected)} of {len(results)} calls failed, with {len(faults)} faults")
    assert not faults, "\n".join(faults)
    assert len(injected) > len(results) * 3 / 4
    assert {status == 0 for status, _ in injected} == {False, True}


@pytest.mark.parametrize("name", WRITERS)
def test_a_failed_call_gives_right_bytes_or_a_clear_error(place, name):
    draw, writer = random.Random(name), WRITERS[name]
    calls = chosen(name, calls_of(writer, place.root), draw)
    errors = [fitting_error(call, draw) for call in calls]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        check(name, list(pool.map(partial(fail, writer, place.root), calls, errors)))


def fail_on_workers(writer, root, workers, call):
    for _ in range(10):  # A worker that is slow to connect may get no task.
        with Attempt(writer, root) as attempt:
            with attached(workers, attempt.logs, call, f"{call}:error=EIO:when=1"):
                attempt.start()
                attempt.wait()
            calls = read_calls(attempt.logs, attempt.process.pid)
            if result := judge(attempt, calls, may_be_redone=True):
                return result
    return None


@pytest.mark.parametrize("name", [name for name in WRITERS if "shared" in name])
def test_so_does_one_on_one_worker_or_on_all(place, name):
    workers = list(place.hosts.processes.values())
    cases = product([workers[:1], workers], ["preadv2", "pwrite64"])
    check(name, [fail_on_workers(WRITERS[name], place.root, *case) for case in cases])
