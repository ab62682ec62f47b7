"""Fail each file system call of each writing command in turn.

The result is right bytes with status 0, or a clear error with the old output intact and no debris.
A failed write, or a failed sync of data, never gives status 0.
"""

import os
import random
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from support.attempts import ROUNDS, Attempt, workplace
from support.strace import read_calls, strace
from support.writers import WRITERS

pytestmark = pytest.mark.timeout(120 * ROUNDS)

NOT_STORAGE = re.compile(r"execve|getcwd|.*poll|ioctl.*(TCGETS|FIO)|fcntl.*F_[GS]ET(FD|FL|PIPE)")
NEEDS_SPACE = re.compile(r"write|sync|truncate|allocate|^link|rename|mkdir|setxattr|close|O_CREAT")
SLOW_TO_START = ["encrypt on workers", "experiment run"]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    with workplace(tmp_path_factory.mktemp("calls")) as root:
        yield root


def calls_of(writer, root):
    """The calls on the command's own files when nothing fails, as far as strace can tell apart."""
    with Attempt(writer, root) as attempt:
        attempt.start(*strace(attempt.logs, "%file,%desc"))
        attempt.wait()
        assert attempt.status == 0, attempt.said
        calls = read_calls(attempt.logs, attempt.process.pid)
    own = (c for c in calls if c.touches(attempt.places) and not NOT_STORAGE.match(str(c)))
    return list({(call.name, call.number, call.in_main_thread): call for call in own}.values())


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


def fail(writer, root, call, error):
    """The status and the faults, or None if threads took other turns and the call never came."""
    with Attempt(writer, root) as attempt:
        inject = f"{call.name}:error={error}:when={call.number}"
        attempt.start(*strace(attempt.logs, call.name, inject, threads=not call.in_main_thread))
        attempt.wait()
        failed = [call for call in read_calls(attempt.logs, attempt.process.pid) if call.injected]
        if not failed or not all(call.touches(attempt.places) for call in failed):
            return None
        faults = attempt.faults()
        if attempt.status or "unlink" not in call.name:  # What cannot be removed must stay.
            faults += attempt.debris()
        if attempt.status == 0 and any(map(loses_data, failed)):
            faults.append("status 0")
        if "Traceback" in attempt.said:
            faults.append("a traceback")
        elif attempt.status and not re.search("^error: ", attempt.said, re.MULTILINE):
            faults.append("no error message")
    return attempt.status, faults and [f"{failed[0]}: {'; '.join(faults)}\n{attempt.said}"]


@pytest.mark.parametrize("name", WRITERS)
def test_a_failed_call_gives_right_bytes_or_a_clear_error(root, name):
    draw, writer = random.Random(name), WRITERS[name]
    calls = calls_of(writer, root)
    if name in SLOW_TO_START:
        calls = draw.sample(calls, min(len(calls), 20 * ROUNDS))
    errors = [fitting_error(call, draw) for call in calls]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(partial(fail, writer, root), calls, errors))
    injected = list(filter(None, results))
    faults = [fault for _, found in injected for fault in found]
    print(f"{name}: {len(injected)} of {len(calls)} calls failed, with {len(faults)} faults")
    assert not faults, "\n".join(faults)
    assert len(injected) > len(calls) * 3 / 4
    assert {status == 0 for status, _ in injected} == {False, True}
