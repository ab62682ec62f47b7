"""Long streams through pipes, which go by way of a private one."""

import os
import threading

import pytest
from counterchain.common.platform import splicing
from counterchain.common.storage.pipes import PipeInput, PipeOutput
from support.vectors import message

DATA = message((3 << 20) + 5)


def forbidden(*_):
    raise PermissionError


@pytest.mark.parametrize("blocking", [True, False])
@pytest.mark.parametrize("system", ["usual", "narrow pipes", "no splice"])
def test_every_byte_arrives_in_order(monkeypatch, blocking, system):
    spliced, splice = [], os.splice
    counting = lambda *call: spliced.append(count := splice(*call)) or count  # noqa: E731
    monkeypatch.setattr(os, "splice", forbidden if system == "no splice" else counting)
    if system == "narrow pipes":
        monkeypatch.setattr(splicing, "_PIPE_BYTES", 4096)
    open_before, ends = len(os.listdir("/dev/fd")), os.pipe()
    for fd in ends:
        os.set_blocking(fd, blocking)

    def write():
        with PipeOutput(ends[1], "out") as output:
            for at in range(0, len(DATA), 700_001):
                output.write(at, DATA[at : at + 700_001])

    (writer := threading.Thread(target=write)).start()
    with PipeInput(ends[0], "in") as source:
        received = b"".join(iter(lambda: bytes(source.read(300_007)), b""))
    writer.join()
    assert received == DATA
    assert (sum(spliced) > len(DATA)) == (system != "no splice")
    assert len(os.listdir("/dev/fd")) <= open_before
