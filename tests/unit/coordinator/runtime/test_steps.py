"""A task in steps gives the bytes of one call, and no kernel keeps a job from stopping."""

import random
import signal
from contextlib import closing

import pytest
from counterchain.common import _native
from counterchain.common.kernels import Kernel
from counterchain.common.tasks import Task, execute
from counterchain.coordinator import Coordinator
from counterchain.coordinator.runtime import steps
from counterchain.coordinator.runtime.threads import Threads

SECTORS = bytes(8) + (4096).to_bytes(4, "little")


@pytest.mark.parametrize("output", ["apart", "in place", "unwanted"])
@pytest.mark.parametrize(
    ("name", "cipher", "key", "state", "lanes", "stride", "size"),
    [
        ("cbc-encrypt", "aes", 32, 16, 1, 0, 20_000),
        ("cbc-encrypt", "aes", 32, 16, 16, 1264, 20_000),
        ("cbc-encrypt", "aes", 32, 16, 3, 10_000, 20_000),  # The last chain is empty.
        ("cbc-encrypt", "des", 8, 8, 3, 6680, 20_008),
        ("cbc-decrypt", "aes", 32, 16, 3, 6672, 20_000),
        ("cbc-decrypt", "des", 8, 8, 3, 10_008, 20_016),
        ("program 3;xor 0 2;encrypt 3;out 4 2 4", "aes", 32, 32, 3, 10_000, 20_000),
        ("program 2;add 0 1;encrypt 0;xor 1 3;out 2 4", "des", 8, 8, 1, 0, 20_000),
        ("ecb-encrypt", "aes", 16, 0, 1, 0, 20_000),
        ("ctr", "aes", 32, 16, 1, 0, 20_001),
        ("ofb", "des", 8, 8, 1, 0, 20_001),
        ("xex-ofb", "aes", 32, 64, 1, 0, 20_001),
        ("xe-ofb-threads", "aes", 32, bytes(64) + (6000).to_bytes(8, "little"), 1, 0, 20_001),
        ("sector-cbc-encrypt", "aes", 64, SECTORS, 1, 0, 20_000),
        ("ecsc", "ecsc", 16, bytes(24), 1, 0, 20_001),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_steps_change_no_byte(monkeypatch, name, cipher, key, state, lanes, stride, size, output):
    monkeypatch.setattr(steps, "_step_bytes", lambda _: 4096)
    draw, pauses = random.Random(size).randbytes, []
    kernel, data = Kernel(name, cipher, draw(key)), draw(size)
    states = state if isinstance(state, bytes) else draw(state * lanes)

    def outcome(prepare):
        given = (memoryview(bytearray(data)),)
        task = Task(kernel, states, given, stride, range(lanes), (), output != "unwanted")
        result = execute(prepare(task), may_overwrite=output == "in place")
        return result.states, result.output and bytes(result.output)

    stepped = outcome(lambda task: steps.stoppable(task, lambda: pauses.append(None)))
    assert stepped == outcome(lambda task: task)
    assert len(pauses) >= 5


@pytest.mark.parametrize("span", [(8, 16), (0, 8)])
def test_a_span_is_whole_blocks(span):
    chains = bytes(32), bytes(64), bytearray(64), 32
    with pytest.raises(ValueError, match="whole blocks"):
        _native.run("cbc-encrypt", "aes", None, bytes(16), *chains, span)


def test_the_pools_threads_drop_the_tasks_of_a_job_that_has_ended(monkeypatch):
    """Each would take ten minutes."""
    kernel, run, begun = Kernel("ctr", "aes", bytes(16), "masked-bytewise"), _native.run, []
    monkeypatch.setattr(_native, "run", lambda *call: begun.append(None) or run(*call))
    data = (memoryview(bytes(512 << 20)),)
    with closing(Threads(3)) as pool:
        session = pool.session()
        session.submit([Task(kernel, bytes(16), data, keep_output=False) for _ in range(3)])
        while not begun:
            session.collect(wait=False)
        session.end()
    assert len(begun) < 1000


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize(
    "options",
    [
        {"mode": "cc", "backend": "masked-bytewise"},
        {"mode": "ctr", "backend": "masked-bytewise", "iv": bytes(16)},
        {"mode": "ccm", "backend": "masked-bytewise", "iv": bytes(8)},
        {"mode": "sector-cbc", "backend": "masked-bytewise"},
        {"mode": "xe-ofb", "backend": "masked-bytewise", "iv": bytes(16), "buffer_size": 4 << 20},
        {"mode": "ecsc", "backend": "textbook", "iv": bytes(16), "key": bytes(range(16))},
    ],
    ids=lambda options: options["mode"],
)
def test_a_signal_finds_a_slow_message_unfinished(threads, options):
    """In one call, the handler would run only when `out` is full."""
    out, filled = bytearray((2 << 20) + 48), []

    def stop(*_):
        filled.append(len(out) - out.count(0))
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGVTALRM, stop)
    try:
        with Coordinator(threads=threads) as coordinator, pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
            options = {"key": bytes(range(32)), "insecure": True, "out": out} | options
            coordinator.encrypt_raw(bytes(2 << 20), **options)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    assert filled[0] < len(out) // 4
