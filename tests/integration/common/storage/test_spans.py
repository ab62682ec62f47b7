"""Tasks of several segments in a shared folder, on model workers."""

import random

import pytest
from counterchain import AuthenticationError, CounterchainError
from counterchain.common.formats import codec
from counterchain.common.formats.keyring import Keyring
from counterchain.common.formats.secret import Secret
from counterchain.common.formats.span import Span
from counterchain.common.storage.files import File
from counterchain.common.storage.open_files import OpenFile
from counterchain.coordinator.runtime.cutting import Cutter
from counterchain.coordinator.runtime.remote import Remote
from counterchain.coordinator.runtime.runner import Runner
from support.faulty_workers import KEY, FakeLan, Worker, on_its_clock, run_job, run_schedule
from support.jobs import Record


@pytest.fixture(autouse=True)
def three_segments(monkeypatch):
    monkeypatch.setattr(Cutter, "span_length", lambda *_: 3)


@pytest.mark.parametrize("verb", ["encrypt", "decrypt", "verify"])
@pytest.mark.parametrize("size", [6 * 2048 - 1, 6 * 2048, 6 * 2048 + 1, 7 * 2048])
def test_a_span_may_end_anywhere(tmp_path, verb, size):
    hosts = [Worker(), Worker()]
    assert run_job(verb, hosts, tmp_path, shared=True, size=size) == []
    assert {run.kernel[:5] for host in hosts for run in host.runs} == {"span-"}


def test_faulty_and_late_workers_spoil_nothing(tmp_path):
    for seed in range(100):
        run_schedule(seed, tmp_path)


def decrypt(folder):
    lan, keyring = FakeLan([Worker(), Worker()], folder), Keyring([Secret.of(KEY, None)])
    with on_its_clock(lan):
        runner = Runner(Remote(lan, Record()).ready(), Record(), str(folder))
        ends = File(folder / "sealed"), File(folder / "out", sync=False)
        runner.run(lambda job: codec.decrypt(job, keyring), *ends)


def test_the_coordinator_reads_only_the_header_and_the_last_label(tmp_path, monkeypatch, patient):
    run_job("encrypt", [Worker()], tmp_path, shared=True)
    reads, read_into = [], OpenFile.read_into

    def counted(file, offset, buffer):
        reads.extend([len(buffer)] * bool(file.shared))
        read_into(file, offset, buffer)

    monkeypatch.setattr(OpenFile, "read_into", counted)
    decrypt(tmp_path)
    assert reads[1:] == [16]


def test_any_altered_byte_is_caught(tmp_path):
    run_job("encrypt", [Worker()], tmp_path, shared=True, size=8192)
    sealed = (tmp_path / "sealed").read_bytes()
    labels = range(len(sealed) - 96, 0, -(2048 + 96))
    for at in [*labels, *random.Random(0).sample(range(labels[-1], len(sealed)), 20)]:
        (tmp_path / "sealed").write_bytes(sealed[:at] + bytes([sealed[at] ^ 1]) + sealed[at + 1 :])
        with pytest.raises(AuthenticationError, match=rf"segment {(at - labels[-1]) // 2144}\b"):
            decrypt(tmp_path)
        assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "changes",
    [{"segment_bytes": 0}, {"size": 1025 * 256}, {"size": 257}, {"size": 0}, {"first": 1 << 63}],
)
def test_an_impossible_state_is_refused(changes):
    span = Span(0, 256, 256, 1, last=False)
    assert Span.parse(bytes(span)) == span
    with pytest.raises(CounterchainError):
        Span.parse(bytes(span._replace(**changes)))
