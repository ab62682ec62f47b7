"""The poller misses no message, and leaves quiet sockets alone."""

import os
from contextlib import closing

import pytest
import zmq
from counterchain.coordinator.runtime.transports.poller import Poller


@pytest.fixture
def pairs():
    """Sockets within one process, where a message has arrived as soon as it is sent."""
    context = zmq.Context()
    pairs = [(context.socket(zmq.PAIR), context.socket(zmq.PAIR)) for _ in range(20)]
    for number, (near, far) in enumerate(pairs):
        near.bind(f"inproc://{number}")
        far.connect(f"inproc://{number}")
    yield pairs
    context.destroy(linger=0)


@pytest.fixture
def poller(pairs):
    with closing(Poller(near for near, _ in pairs)) as poller:
        assert poller.ready() == []
        yield poller


def test_a_socket_is_ready_until_its_last_message_is_read(pairs, poller):
    near, far = pairs[3]
    for _ in range(2):
        far.send(b"first")
        far.send(b"second")
        for message in b"first", b"second":
            assert poller.ready(1.0) == [near]
            assert near.recv() == message
        assert poller.ready(0.001) == []


def test_a_socket_with_a_backlog_hides_no_other(pairs, poller):
    pairs[0][1].send(b"unread")
    assert poller.ready() == [pairs[0][0]]
    pairs[1][1].send(b"later")
    assert poller.ready(1.0) == [pairs[0][0], pairs[1][0]]


def test_a_message_is_found_though_its_signal_was_swallowed(pairs, poller):
    near, far = pairs[0]
    far.send(b"reply")
    poller.touch(near)
    near.get(zmq.EVENTS)
    assert poller.ready() == [near]


def test_quiet_sockets_are_not_asked(pairs, poller, monkeypatch):
    asked, poll = [], zmq.zmq_poll
    monkeypatch.setattr(zmq, "zmq_poll", lambda items, ms: asked.extend(items) or poll(items, ms))
    near, far = pairs[7]
    far.send(b"reply")
    assert poller.ready() == [near]
    assert [socket for socket, _ in asked] == [near]


def test_a_plain_file_descriptor_is_watched_too():
    woken, waker = os.pipe()
    with open(woken, "rb", 0), open(waker, "wb", 0) as pipe, closing(Poller([woken])) as poller:
        assert poller.ready() == []
        pipe.write(b".")
        assert poller.ready(1.0) == [woken]
