"""A coordinator that waits for a stalled worker, and never takes it for a slow one.

A test that counts who did what needs this, or a pause on a busy machine would change the count.
Run as a program, this is the `counterchain` command with that patience.
"""

from functools import partialmethod
from math import inf

from counterchain.coordinator.cli import main
from counterchain.coordinator.runtime.remote import Remote
from counterchain.coordinator.runtime.scheduling.backlog import Backlog
from counterchain.coordinator.runtime.scheduling.turnaround import Speed


def be_patient(patch):
    patch(Backlog, "alarm", lambda _: inf)
    patch(Backlog, "requeue_late", lambda *_: None)
    patch(Speed, "slowdown", property(lambda _: 1.0, lambda *_: None))
    patch(Remote, "ready", partialmethod(Remote.ready, grace=60))


if __name__ == "__main__":
    be_patient(setattr)
    main()
