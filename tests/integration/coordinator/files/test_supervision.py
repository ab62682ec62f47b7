"""The file calls' `progress` and `cancel`."""

import io
import threading

import counterchain
import pytest
from counterchain import CounterchainError
from support.small_segments import KEY

DATA = bytes(9 << 20)


def test_progress_rises_to_the_total(anywhere, tmp_path):
    (tmp_path / "plain").write_bytes(DATA)
    calls = {
        "encrypt_file": ["plain", "sealed"],
        "decrypt_file": ["sealed", "opened"],
        "verify_file": ["sealed"],
    }
    for call, names in calls.items():
        heard, paths = [], [tmp_path / name for name in names]
        getattr(anywhere, call)(*paths, key=KEY, progress=lambda *it, to=heard: to.append(it))
        size = paths[0].stat().st_size
        assert (heard[0], heard[-1]) == ((0, size), (size, size))
        assert heard == sorted(heard) and len(set(heard)) > 3


def test_a_stream_has_no_total(one_thread):
    heard = []
    one_thread.encrypt_file(
        io.BytesIO(DATA), io.BytesIO(), key=KEY, progress=lambda *it: heard.append(it)
    )
    assert heard[-1] == (len(DATA), None)


@pytest.mark.parametrize("after", [0, 1, len(DATA)])
def test_a_cancelled_job_leaves_nothing(anywhere, tmp_path, after):
    (tmp_path / "plain").write_bytes(DATA)
    ends, cancel = (tmp_path / "plain", tmp_path / "sealed"), threading.Event()
    with pytest.raises(CounterchainError, match="cancelled"):
        anywhere.encrypt_file(
            *ends, key=KEY, cancel=cancel, progress=lambda done, _: done >= after and cancel.set()
        )
    assert list(tmp_path.iterdir()) == [ends[0]]
    anywhere.encrypt_file(*ends, key=KEY, cancel=threading.Event())
    assert counterchain.decrypt(ends[1].read_bytes(), key=KEY) == DATA


def test_an_error_in_the_callback_ends_the_job(threads, tmp_path):
    with pytest.raises(ZeroDivisionError):
        threads.encrypt_file(
            io.BytesIO(DATA), tmp_path / "out", key=KEY, progress=lambda done, _: done and 1 / 0
        )
    assert not list(tmp_path.iterdir())
