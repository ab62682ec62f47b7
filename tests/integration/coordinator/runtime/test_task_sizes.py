"""A long job's tasks grow only once the link has proved fast. The clock is a fake one."""

from io import BytesIO

import pytest
from counterchain import Coordinator
from counterchain.common.tasks import execute
from counterchain.coordinator.hooks import CustomCoordinator
from support.executors import Shuffling

MIB = 1 << 20


class Link(Shuffling):
    """Returns tasks in order, at so many bytes a second."""

    def __init__(self, rate):
        super().__init__(slots=2, task_bytes=MIB)
        self._rate, self._now, self.sizes = rate, 1.0, []

    def submit(self, tasks, placement=None):
        self._waiting += [(task, self._now) for task in tasks]
        self.sizes += [task.size for task in tasks]

    def collect(self, wait):
        if not wait:
            return []
        task, sent = self._waiting.pop(0)
        self._now += task.size / self._rate
        result = execute(task)
        result.sent, result.received = sent, self._now
        return [(task, result)]


@pytest.mark.parametrize(("rate", "largest"), [(125e6, 1), (300e6, 4)])
def test_tasks_grow_on_a_link_beyond_a_gigabit(rate, largest):
    link, key, plaintext = Link(rate), bytes(32), bytes(range(256)) * (64 * MIB // 256)
    sealed, restored = BytesIO(), BytesIO()
    CustomCoordinator(link).encrypt_file(BytesIO(plaintext), sealed, key=key)
    assert (link.sizes[0] // MIB, max(link.sizes) // MIB) == (1, largest)
    with Coordinator() as coordinator:
        coordinator.decrypt_file(BytesIO(sealed.getvalue()), restored, key=key)
    same = restored.getvalue() == plaintext
    assert same
