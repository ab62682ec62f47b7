"""A message done in one native call must come out as it does from the plan, errors included."""

import random
from itertools import product

import pytest
from counterchain.common import _native
from counterchain.common.tasks import execute
from counterchain.coordinator import Coordinator, CounterchainError
from counterchain.coordinator.hooks import CustomCoordinator
from counterchain.coordinator.runtime import threads as pool
from hypothesis import example, given
from hypothesis import strategies as st
from support.executors import Shuffling
from support.jobs import Record
from support.reference import cc_encrypt

KEY, IV = bytes(32), bytes(16)


@given(
    size=st.integers(0, 5000),
    processes=st.integers(1, 16),
    key_bytes=st.sampled_from([8, 16, 24, 32]),
    backend=st.sampled_from([None, "portable", "textbook"]),
    wraps=st.booleans(),
)
@example(size=0, processes=16, key_bytes=32, backend=None, wraps=True)
@example(size=128, processes=8, key_bytes=32, backend=None, wraps=True)  # Padding in its own block.
@example(size=240, processes=16, key_bytes=16, backend=None, wraps=True)  # And its own process.
def test_it_gives_the_bytes_of_the_plan(one_thread, size, processes, key_bytes, backend, wraps):
    draw = random.Random(size).randbytes
    cipher, block = ("des", 8) if key_bytes == 8 else ("aes", 16)
    data, key, iv = draw(size), draw(key_bytes), b"\xff" * block if wraps else draw(block)
    options = {"mode": "cc", "cipher": cipher, "key": key, "iv": iv, "processes": processes}
    options |= {"backend": backend, "insecure": True}
    planned = CustomCoordinator(Shuffling()).encrypt_raw(data, **options)
    assert one_thread.encrypt_raw(data, **options) == planned
    out = bytearray(size)
    assert _native.decrypt_cc(cipher, backend, key, planned, out) == size
    assert out == data


def result(coordinator, ciphertext, **options):
    try:
        return coordinator.decrypt_raw(ciphertext, mode="cc", key=KEY, **options)
    except CounterchainError as error:
        return type(error), error.message


@pytest.mark.parametrize(("size", "processes"), [(0, 1), (15, 16), (32, 3), (77, 2), (143, 4)])
def test_it_judges_damage_as_the_plan_does(one_thread, size, processes):
    sound = one_thread.encrypt_raw(bytes(size), mode="cc", key=KEY, iv=IV, processes=processes)
    damaged = [sound[:end] for end in range(len(sound))]
    for at, bits in product(range(len(sound)), (1, 3, 16, 128)):
        damaged.append(sound[:at] + bytes([sound[at] ^ bits]) + sound[at + 1 :])
    planner = CustomCoordinator(Shuffling())
    for ciphertext in damaged:
        assert result(one_thread, ciphertext) == result(planner, ciphertext)
    assert result(one_thread, sound, backend="masked") == result(planner, sound, backend="masked")


@pytest.mark.parametrize(
    ("place", "size", "taken"),
    [("one_thread", 1 << 20, True), ("threads", 4000, True), ("threads", 1 << 20, False)],
)
def test_it_is_taken_only_where_nothing_would_be_shared(request, monkeypatch, place, size, taken):
    calls = []
    monkeypatch.setattr(_native, "encrypt_cc", lambda *_: calls.append(size))
    request.getfixturevalue(place).encrypt_raw(bytes(size), mode="cc", key=KEY)
    assert bool(calls) == taken


def test_a_closed_coordinator_refuses_it():
    with Coordinator(threads=1) as coordinator:
        pass
    with pytest.raises(CounterchainError, match="closed"):
        coordinator.encrypt_raw(b"", mode="cc", key=KEY)


@pytest.mark.parametrize(
    ("iv", "processes", "size", "complaint"),
    [
        (IV[1:], 1, 48, "IV"),
        (IV, 0, 48, "processes"),
        (IV, 17, 48, "processes"),
        (IV, 1, 32, "three"),
    ],
)
def test_the_native_call_checks_its_arguments(iv, processes, size, complaint):
    with pytest.raises(ValueError, match=complaint):
        _native.encrypt_cc("aes", None, KEY, iv, processes, b"", bytearray(size))


@pytest.mark.parametrize("mode", ["cc", "ctr"])
def test_a_short_message_is_shared_if_its_kernel_is_slow(one_thread, threads, monkeypatch, mode):
    data, options = bytes(200_000), {"mode": mode, "key": KEY, "iv": IV, "insecure": True}
    expected, tasks = one_thread.encrypt_raw(data, **options), []
    monkeypatch.setattr(pool, "execute", lambda task: tasks.append(task) or execute(task))
    assert threads.encrypt_raw(data, **options) == expected
    assert tasks == []
    assert threads.encrypt_raw(data, backend="textbook", **options) == expected
    assert len(tasks) == 3


@pytest.mark.parametrize("size", [0, 15, 16, 512, 1024, 1040, 5000, 8192])
@pytest.mark.parametrize("first_sector", [7, (1 << 64) - 2])
@pytest.mark.parametrize("call", [Coordinator.encrypt_raw, Coordinator.decrypt_raw])
def test_sectors_come_out_or_are_refused_as_by_the_plan(one_thread, call, first_sector, size):
    def result(coordinator):
        try:
            return call(
                coordinator,
                bytes(size),
                mode="sector-cbc",
                key=bytes(range(64)),
                first_sector=first_sector,
            )
        except CounterchainError as error:
            return error.message

    assert result(one_thread) == result(CustomCoordinator(Shuffling()))


@pytest.mark.parametrize("shows_chains", [False, True])
def test_a_file_takes_it_too_unless_its_chains_are_shown(tmp_path, shows_chains):
    watcher, options = Record(), {"mode": "cc", "key": KEY, "iv": IV}
    watcher.shows_chains = shows_chains
    plain, sealed, opened = (tmp_path / name for name in ("plain", "sealed", "opened"))
    plain.write_bytes(data := random.Random(1).randbytes(1 << 20))
    coordinator = CustomCoordinator(pool.Threads(1), watcher)
    coordinator.encrypt_raw_file(plain, sealed, **options)
    coordinator.decrypt_raw_file(sealed, opened, **options)
    assert sealed.read_bytes() == cc_encrypt(KEY, IV, data, 16)
    assert opened.read_bytes() == data
    assert bool(watcher.results) == shows_chains
