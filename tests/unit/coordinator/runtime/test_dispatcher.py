"""What the dispatcher says of a worker that it has lost, on a fake clock."""

from types import SimpleNamespace

import pytest
from counterchain.common.platform import running_clock
from counterchain.coordinator.runtime.dispatcher import Dispatcher, Mailbox
from counterchain.coordinator.runtime.executor import ANYWHERE
from counterchain.coordinator.runtime.scheduling import events
from support.faulty_workers import FakeLan, Worker
from support.jobs import small_task

BLAMED = "host-0 has gone; going on without it"
EXCUSED = "host-0 lost touch while this job was suspended or stalled for 90 s; going on without it"


@pytest.mark.parametrize(
    ("before", "during", "warning"),
    [
        (0, [90], EXCUSED),
        (0, [90, 3, *[0.5] * 60], EXCUSED),
        (0, [90, *[0.5] * 200], BLAMED),
        (0, [3], BLAMED),
        (90, [0.5], BLAMED),
    ],
)
def test_only_a_recent_long_pause_in_the_job_excuses_it(monkeypatch, before, during, warning):
    lan, mailbox = FakeLan([Worker(), Worker()], ""), Mailbox()
    monkeypatch.setattr(running_clock, "time", SimpleNamespace(time=lambda: lan.now))
    dispatcher = Dispatcher(lan)
    for worker in 0, 1:
        dispatcher.tell(events.Ponged(worker, 0, (), 1))
    lan.now += before
    dispatcher.submit(mailbox, [small_task()], ANYWHERE)
    for seconds in during:
        lan.now += seconds
        dispatcher.receive(wait=False)
    dispatcher.tell(events.Disconnected(0, events.Failure("has gone")))
    assert mailbox.warnings == [warning]
    # Whoever names a worker that is late to the start asks for these words too.
    assert dispatcher.failures.warning(0, dispatcher.scheduler.peers[0].down) == warning
