"""What a worker does with requests, without its sockets."""

import threading
import weakref
from queue import SimpleQueue

import pytest
from counterchain.common import _native
from counterchain.common.protocol import exchange, wire
from counterchain.worker import short_tasks
from counterchain.worker.service import CLIENTS_AT_FULL_QUOTA, Service
from support.jobs import small_task


class Desk:
    """A service with one core, whose tasks wait until `go` is set."""

    def __init__(self):
        self.go, self.begun, self.replies = threading.Event(), SimpleQueue(), SimpleQueue()
        self.service = Service(1, None, self.replies.put)

    def answer(self, run, *rest, real=exchange.answer):
        self.begun.put(run.id)
        assert self.go.wait(30)
        return real(run, *rest)

    def ask(self, client, message, payload=None):
        reply = self.service.handle(client, wire.encode(message), payload)
        return reply and reply.message

    def order(self, client, id):
        return self.ask(client, *exchange.encode_task(small_task(short_tasks.MAX_BYTES + 1), id))

    def collect(self):
        self.go.set()
        client, message, _ = self.replies.get(timeout=30)
        self.service.release(client, message.id)
        return client, message


@pytest.fixture
def desk(monkeypatch):
    desk = Desk()
    monkeypatch.setattr(exchange, "answer", desk.answer)
    yield desk
    desk.go.set()
    desk.service._pool.shutdown()  # Or its queued tasks would turn up at the next desk.


def test_a_pong_lists_a_clients_own_tasks_until_their_replies_leave(desk):
    desk.order(b"a", 1)
    desk.order(b"b", 2)
    pong = desk.ask(b"a", wire.Ping(5))
    assert (pong.serial, pong.held, pong.tasks, pong.received) == (5, (1,), 2, 2)
    desk.collect()
    assert desk.ask(b"a", wire.Ping(6)).held == ()


def test_a_client_past_its_quota_is_held_back_and_others_are_not(desk):
    quota = desk.service.quota
    assert [desk.order(b"a", id) for id in range(quota + 1)] == [None] * quota + [wire.Busy(quota)]
    assert desk.order(b"b", 1) is None
    assert desk.order(b"b", 1) == wire.Busy(1)


def test_all_clients_together_have_a_quota(desk):
    for client in range(100):
        desk.order(bytes([client]), 1)
    assert desk.service.tasks == CLIENTS_AT_FULL_QUOTA * desk.service.quota


def test_a_client_that_leaves_takes_its_queued_tasks_with_it(desk):
    desk.order(b"gone", 1)
    assert desk.begun.get(timeout=30) == 1
    run, payload = exchange.encode_task(small_task(), 2)
    desk.ask(b"gone", run, payload)
    desk.order(b"stays", 3)
    kept = weakref.ref(payload)
    del payload
    assert kept() is not None

    desk.service.forget(b"gone")
    assert kept() is None
    assert [desk.collect()[1].id for _ in range(2)] == [1, 3]
    assert desk.service.tasks == 0


def test_an_unforeseen_failure_is_answered_without_its_text(desk, monkeypatch):
    class Panic(BaseException):
        pass

    def panic(*_):
        raise Panic("a key")

    monkeypatch.setattr(_native, "run", panic)
    desk.order(b"a", 1)
    assert desk.collect()[1] == wire.Refusal(1, "failed with Panic", "")


def test_a_request_in_another_version_gets_a_reply_in_this_one(desk):
    reply = desk.service.handle(b"a", b"\x92\x02\xa0", None)
    assert reply.message == wire.Refusal(0, "the client speaks protocol version 2, not 1", "")


@pytest.mark.parametrize("backend", ["", "textbook"])
@pytest.mark.parametrize("id", [0, 127, 300, 1 << 40])
def test_the_direct_call_answers_a_plain_task_as_the_long_way_does(desk, id, backend):
    run, payload = exchange.encode_task(small_task(), id)
    run = run._replace(backend=backend)
    header, output = desk.service.answer_directly(wire.encode(run), payload)
    desk.go.set()
    expected, expected_output = exchange.answer(run, payload, None)
    assert (wire.decode(header)[:4], output) == (expected[:4], expected_output)
    assert desk.ask(b"a", wire.Ping(1)).received == 1


@pytest.mark.parametrize(
    "fields",
    [
        {"hold": 0.5},
        {"keep_output": False},
        {"tag_key": bytes(32), "stride": 16},
        {"source": "in"},
        {"target": "out"},
        {"id": -1},
        {"lanes": 0},
        {"first_lane": 256},
        {"stride": 1 << 30},
        {"key": b"short"},
        {"kernel": "none"},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_the_direct_call_leaves_all_else_alone(desk, fields):
    run, payload = exchange.encode_task(small_task(), 1)
    assert desk.service.answer_directly(wire.encode(run._replace(**fields)), payload) is None
    assert desk.ask(b"a", wire.Ping(1)).received == 0
