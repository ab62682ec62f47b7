"""A coordinator that waits for a stalled worker, where a user's would go on without it.

A test that counts who did what needs this, or a pause on a busy machine would change the count.
Run as a program, this is the `counterchain` command with that patience.
"""

from functools import partialmethod

from counterchain.coordinator.cli import main
from counterchain.coordinator.runtime.remote import Remote
from counterchain.coordinator.runtime.scheduling import placement


def be_patient(patch):
    patch(placement, "overdue", lambda *_: False)
    patch(Remote, "ready", partialmethod(Remote.ready, grace=60))


if __name__ == "__main__":
    be_patient(setattr)
    main()
