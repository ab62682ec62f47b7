"""Workers that read ranges and upload parts themselves."""

import io
import random
import re
import threading
from contextlib import contextmanager
from pathlib import Path

import counterchain
import pytest
from counterchain import AuthenticationError, ClusterError, Coordinator, CounterchainError
from counterchain.common.formats.span import Span
from counterchain.common.protocol import exchange, wire
from counterchain.common.storage.remote import multipart, upload
from counterchain.coordinator.hooks import CustomCoordinator
from counterchain.coordinator.runtime.remote import Remote
from counterchain.experiments.bench.seaweed import BUCKET, SECRET
from pyrage import x25519
from support.commands import run
from support.dask_hosts import DaskHosts
from support.faulty_workers import FakeLan, Worker, on_its_clock
from support.hosts import Hosts
from support.jobs import Record
from support.s3 import Relay, in_turn

KEY, MIB, SHARED = bytes(range(32)), 1 << 20, f"s3://{BUCKET}/shared"
DATA = random.Random(0).randbytes(17 * MIB + 5)
SEALED = counterchain.encrypt(DATA, key=KEY)
SEGMENT, LITTLE = 4 * MIB + 96, 20_000


@pytest.fixture(scope="module")
def _their_relay(server):
    with Relay(server.endpoint) as relay:
        yield relay


@pytest.fixture
def their_relay(_their_relay):
    """The workers' way to the server."""
    yield _their_relay
    _their_relay.reset()


@pytest.fixture(scope="module")
def hosts(_their_relay, tmp_path_factory):
    hosts = Hosts(tmp_path_factory.mktemp("hosts"), 2, "--share", SHARED, "--threads", "1")
    hosts.program = lambda index: [
        *("env", f"AWS_ENDPOINT_URL={_their_relay.endpoint}"),
        *Hosts.program(hosts, index),
    ]
    with hosts:
        yield hosts


@pytest.fixture
def shared(hosts, relay, their_relay, patient):
    with Coordinator(cluster=hosts.cluster_file, shared=SHARED) as coordinator:
        yield coordinator


@pytest.mark.parametrize("size", [0, 5, 8 * MIB, len(DATA)])
def test_no_data_passes_the_coordinator(shared, place, relay, size):
    shared.encrypt_file(place.put("plain", DATA[:size]), place.url("sealed"), key=KEY)
    assert counterchain.decrypt(place.get("sealed"), key=KEY) == DATA[:size]
    shared.verify_file(place.url("sealed"), key=KEY)
    shared.decrypt_file(place.url("sealed"), place.url("opened"), key=KEY)
    assert place.get("opened") == DATA[:size]
    assert relay.carried < LITTLE
    assert not relay.requests["part"]
    assert not place.uploads()


def test_a_task_makes_one_request_each_way(hosts, place, their_relay, key_file):
    where = "--cluster", hosts.cluster_file, "--shared", SHARED, "--check", "none", "-v"
    keys = "-k", key_file, "-r", x25519.Identity.generate().to_public()
    run("encrypt", *keys, place.put("plain", DATA), "-o", place.url("out"), *where, patient=True)
    assert their_relay.requests == {"GET": 3, "part": 3}
    assert counterchain.decrypt(place.get("out"), key=key_file) == DATA


def test_a_plan_may_write_its_output_itself(shared, place):
    sealed = place.put("sealed", SEALED)
    shared.decrypt_file(sealed, place.url("part"), key=KEY, offset=5, length=13 * MIB)
    assert place.get("part") == DATA[5:][: 13 * MIB]
    shared.verify_file(sealed, key=KEY, against=io.BytesIO(DATA))


def test_workers_try_again(shared, place, their_relay):
    their_relay.fault = in_turn("cut reply", "503")
    shared.encrypt_file(place.put("plain", DATA), place.url("sealed"), key=KEY)
    assert counterchain.decrypt(place.get("sealed"), key=KEY) == DATA
    assert len(their_relay.faults) == 2


def flipped(at):
    return SEALED[:at] + bytes([SEALED[at] ^ 1]) + SEALED[at + 1 :]


START = len(SEALED) - 4 * SEGMENT - (MIB + 96)
DAMAGE = {
    "segment 3 fails its check": lambda: flipped(START + 3 * SEGMENT + 99),
    "damaged at the start of segment 1": lambda: flipped(START + SEGMENT + 7),
    "damaged at the start of segment 4": lambda: flipped(START + 4 * SEGMENT + 7),
    "ends where segment 4 should begin": lambda: SEALED[: START + 4 * SEGMENT],
    "data appended": lambda: SEALED + b"x",
}


@pytest.mark.parametrize("words", DAMAGE)
def test_damage_is_named_and_nothing_appears(shared, place, words):
    with pytest.raises(AuthenticationError, match=words):
        shared.decrypt_file(place.put("bad", DAMAGE[words]()), place.url("out"), key=KEY)
    assert (place.objects(), place.uploads()) == (["bad"], [])


@pytest.mark.filterwarnings("ignore:.*going on without it")
def test_an_input_that_changes_is_caught(shared, place, their_relay):
    def replace(request):
        if request.kind == "GET" and their_relay.requests["GET"] == 2:
            place.put("plain", b"another")

    their_relay.fault = replace
    with pytest.raises(CounterchainError, match=r"^s3://\S+ changed while it was being read"):
        shared.encrypt_file(place.put("plain", DATA), place.url("sealed"), key=KEY)
    assert (place.objects(), place.uploads()) == (["plain"], [])


@pytest.mark.parametrize("moment", ["list", "complete"])
def test_a_late_worker_cannot_spoil_the_object(shared, place, relay, client, moment):
    def spoil(request):
        if request.kind == moment and relay.requests[moment] == 1:
            (it,) = place.uploads()
            part = {"Key": it["Key"], "UploadId": it["UploadId"], "PartNumber": 2}
            client.upload_part(Bucket=BUCKET, Body=bytes(6 * MIB), **part)

    relay.fault = spoil
    shared.decrypt_file(place.put("sealed", SEALED), place.url("out"), key=KEY)
    assert place.get("out") == DATA


def test_a_part_that_is_lost_is_made_again(shared, place, relay, monkeypatch):
    monkeypatch.setattr(multipart.Multipart, "stored", lambda _: set())
    shared.encrypt_file(place.put("plain", DATA), place.url("out"), key=KEY)
    assert counterchain.decrypt(place.get("out"), key=KEY) == DATA
    assert relay.requests["part"] == 3


@contextmanager
def on_model_workers(workers, check="all"):
    lan, record = FakeLan(workers, SHARED), Record()
    with on_its_clock(lan):
        yield CustomCoordinator(Remote(lan, record).ready(), record, SHARED, check), record
    lan.close()


@pytest.mark.parametrize(
    ("flips", "check"), [("input", "all"), ("output", "sample"), ("states", "all")]
)
def test_a_faulty_worker_is_caught_and_its_parts_are_put_right(place, flips, check):
    with on_model_workers([Worker(flips), Worker()], check) as (coordinator, record):
        coordinator.encrypt_file(place.put("plain", DATA), place.url("out"), key=KEY)
    assert counterchain.decrypt(place.get("out"), key=KEY) == DATA
    assert [warning.split()[0] for warning in record.warnings] == ["host-0"]


def test_an_old_worker_is_sent_nothing_and_no_worker_any_credentials(place):
    old, new, plain = Worker(old=True), Worker(), place.put("plain", DATA)
    with on_model_workers([old, new]) as (coordinator, record):
        coordinator.encrypt_file(plain, place.url("out"), key=KEY)
    assert not old.runs
    assert "too old" in record.warnings[0]
    assert not any(SECRET.encode() in wire.encode(run) for run in new.runs)
    with on_model_workers([old]) as (coordinator, _), pytest.raises(ClusterError, match="too old"):
        coordinator.encrypt_file(plain, place.url("other"), key=KEY)
    assert (place.objects(), place.uploads()) == (["out", "plain"], [])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"source": f"{SHARED}-not/a"}, "will not read"),
        ({"source": f"{SHARED}/../a"}, "will not read"),
        ({"target": f"s3://{BUCKET}/a"}, "will not write"),
        ({"upload": ""}, "not an unfinished upload"),
        ({"upload": "0" * 40}, "cannot write"),
        ({"source": "etc/passwd"}, "cannot open"),
    ],
)
def test_a_worker_keeps_to_its_prefix_and_to_unfinished_uploads(place, client, changes, words):
    source = place.put("a", b"x")
    etag = client.head_object(Bucket=BUCKET, Key=source.split("/", 3)[3])["ETag"]
    state = bytes(Span(0, 1, 256, 1, True, ivs=bytes(16)))
    task = wire.Run(1, "span-seal", "aes", "", bytes(96), state, 0, 0, 1, True, 0.0)._replace(
        source=source, source_identity=etag, source_spans=(0, 1)
    )
    task = task._replace(target=source, target_spans=(0, 96), upload="any", part=1)
    reply, _ = exchange.answer(task._replace(**changes), None, SHARED)
    assert words in reply.reason
    assert place.get("a") == b"x"


def test_both_ends_must_be_under_the_prefix(shared, place, tmp_path):
    for output in tmp_path / "out", f"s3://{BUCKET}/elsewhere":
        with pytest.raises(CounterchainError, match="not an object under the shared prefix"):
            shared.encrypt_file(place.put("plain", b"x"), output, key=KEY)


def test_a_worker_holds_little_of_a_large_part(hosts, place, client, patient, monkeypatch):
    """These parts are those of 2 TB."""
    monkeypatch.setattr(upload.Upload, "least_span", 210 * MIB)
    plain = place.put("plain", bytes(210 * MIB))
    with Coordinator(cluster=hosts.cluster_file, shared=SHARED, check="none") as coordinator:
        coordinator.encrypt_file(plain, place.url("out"), key=KEY)
    for worker in hosts.processes.values():
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text())
        assert int(peak[1]) * 1024 < 200e6


def test_an_object_is_encrypted_through_dask_while_a_worker_is_killed(
    place, relay, their_relay, key_file, tmp_path
):
    with DaskHosts(tmp_path, environment={"AWS_ENDPOINT_URL": their_relay.endpoint}) as dask:
        workers, holding, killed = dask.add_workers(3), threading.Barrier(3), threading.Event()

        def kill_one(request):
            """Once each of them is in the middle of a part."""
            if request.kind == "part" and not killed.is_set():
                if holding.wait(30) == 0:
                    workers[0].kill()
                    killed.set()
                killed.wait()

        their_relay.fault = kill_one
        plain, where = place.put("plain", DATA * 2), ("--dask", dask.address, "--shared", SHARED)
        run("encrypt", "-k", key_file, plain, "-o", place.url("out"), *where, patient=True)
        assert killed.is_set()
    assert counterchain.decrypt(place.get("out"), key=key_file) == DATA * 2
    assert relay.carried < LITTLE
    assert not place.uploads()
