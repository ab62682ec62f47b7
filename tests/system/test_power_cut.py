"""Cut the power under each writing command, by copying its device, and mount the copies.

An output is the old one or the whole new one, and after status 0 it is the new one.
"""

import fcntl
import os
import random
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager
from itertools import count

import pytest
from support.attempts import ROUNDS, Attempt, workplace
from support.strace import read_calls, stops, strace
from support.writers import WRITERS

pytestmark = pytest.mark.timeout(120 * ROUNDS)

FICLONE = 0x40049409
CHANGES = "/write|truncate|fallocate|sync|link(at)?$|rename|mkdir"


@contextmanager
def mounted(source, folder, *options):
    folder.mkdir(exist_ok=True)
    subprocess.run(["mount", *options, source, folder], check=True)
    try:
        yield folder
    finally:
        # Lazily, as any mount namespace made meanwhile holds the mounts that lie on this one.
        subprocess.run(["umount", "--lazy", folder], check=True)


def formatted(image, size, *mkfs):
    with image.open("wb") as file:
        file.truncate(size)
    subprocess.run([*mkfs, "-q", image], check=True)
    return image


class Device:
    """An ext4 on a loop device. Its image lies on XFS, which can copy a file in one instant."""

    def __init__(self, image, root):
        self._image, self.root, self._numbers = image, root, count()

    def copy(self):
        """What has reached the device, without what ext4 holds in its cache."""
        copy = self._image.with_name(f"copy-{next(self._numbers)}")
        with self._image.open("rb") as source, copy.open("wb") as target:
            fcntl.ioctl(target, FICLONE, source.fileno())
        return copy

    def stay_idle(self):
        """Then nothing makes up for a sync that is missing."""

    def sync(self):
        subprocess.run(["sync", "--file-system", self.root], check=True)

    def commit_journal(self):
        """As any other program's fsync does. Names then reach the device, and data need not."""
        with (self.root / "neighbour").open("ab", 0) as file:
            file.write(b".")
            os.fsync(file.fileno())

    def states_in(self, copy, attempt):
        with mounted(copy, self.root.with_name("recovered"), "-t", "ext4", "-o", "loop") as root:
            states = attempt.states(root / attempt.folder.name)
        copy.unlink()
        return states


@pytest.fixture(scope="module")
def device(tmp_path_factory):
    top = tmp_path_factory.mktemp("power")
    with ExitStack() as stack:
        memory = stack.enter_context(mounted("tmpfs", top / "memory", "-t", "tmpfs"))
        xfs = formatted(memory / "xfs", 1 << 30, "mkfs.xfs", "-m", "reflink=1")
        images = stack.enter_context(mounted(xfs, top / "images", "-o", "loop"))
        ext4 = formatted(images / "ext4", 256 << 20, "mkfs.ext4", "-b", "4096")
        # Neither the journal's timer nor ext4's care for programs that never sync may help.
        options = "loop,commit=3600,noauto_da_alloc"
        root = stack.enter_context(mounted(ext4, top / "live", "-o", options))
        stack.enter_context(workplace(root))
        yield Device(ext4, root)


def cut_power(device, writer, draw, *events):
    """The outputs' states in copies from within the job, and in one from right after its end.

    The command stops after each call that changes its files. There one of the `events` happens,
    and the device is copied. It may be copied again at a random moment as the command runs on.
    """
    with Attempt(writer, device.root) as attempt:
        device.sync()
        attempt.start(*strace(attempt.logs, CHANGES, f"{CHANGES}:signal=STOP"))
        copies, seen = [], []
        while stops(attempt.process):
            calls = read_calls(attempt.logs, attempt.process.pid)
            calls = [call for call in calls if call.touches(attempt.places)]
            news, seen = [call for call in calls if call not in seen], calls
            if news:
                draw.choice(events)()
                copies.append((f"after {news[-1]}", device.copy()))
            os.kill(attempt.process.pid, signal.SIGCONT)
            if news and draw.random() < 0.5:
                time.sleep(draw.uniform(0, 0.003))
                copies.append((f"a moment after {news[-1]}", device.copy()))
        last = device.copy()
        attempt.wait()
        assert attempt.status == 0, attempt.said
        during = [(moment, device.states_in(copy, attempt)) for moment, copy in copies]
        return during, device.states_in(last, attempt)


def damage(during):
    return [f"{states} {moment}" for moment, states in during if "damaged" in states.values()]


def is_new(states):
    return set(states.values()) == {"new"}


@pytest.mark.parametrize("name", WRITERS)
def test_an_output_is_old_or_whole_and_after_status_0_is_whole(device, name):
    draw, faults, outcomes = random.Random(name), [], []
    mixed = [device.stay_idle, device.commit_journal, device.sync]
    for events in [[event] for event in mixed] + [mixed] * 3 * (ROUNDS - 1):
        during, after = cut_power(device, WRITERS[name], draw, *events)
        faults += damage(during)
        if not is_new(after):
            faults.append(f"{after} after status 0")
        outcomes += [is_new(states) for _, states in during]
    print(f"{name}: {len(outcomes)} copies from within jobs, with {len(faults)} faults")
    assert not faults, "\n".join(faults)
    assert set(outcomes) == {False, True}, "the copies must come from both sides of the commit"


def test_without_syncing_a_power_cut_loses_the_new_output_and_the_old(device):
    writer = WRITERS["encrypt over old"]
    writer = writer._replace(line=f"{writer.line} --no-sync")
    _, after = cut_power(device, writer, random.Random(1), device.stay_idle)
    assert after == {"out": "old"}
    during, _ = cut_power(device, writer, random.Random(1), device.commit_journal)
    assert damage(during)
