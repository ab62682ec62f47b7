"""Mistakes in a call to the Python API."""

import inspect
import os
from pathlib import Path

import pytest
from counterchain.common.errors import KEYWORDS
from counterchain.coordinator import Coordinator, CounterchainError, open_disk
from support.vectors import FIXTURES

KEY = bytes(range(32))


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda c: c.encrypt_file("plain", None, key=KEY), "`output` must be a path"),
        (lambda c: c.encrypt_file(b"private", "out", key=KEY), "`source` must be a path"),
        (lambda c: c.decrypt_file("plain", "a\0b", key=KEY), "null character"),
        (lambda c: c.verify_file(7, key=KEY), "must be a path, not int"),
        (lambda c: c.encrypt_file("plain", "out", key=7), "must be bytes, not int"),
        (lambda c: c.encrypt_file("plain", "out", key=KEY.hex()), "a key itself"),
        (lambda c: c.encrypt_file("plain", "out", passphrase=b"private"), "must be text"),
        (lambda c: c.encrypt_disk("plain", None, key=KEY), "`output` must be a path"),
        (lambda c: c.decrypt_disk("plain", "out", key=KEY, side_file=7), "`side_file`"),
        (lambda c: c.encrypt_raw(b"", mode="cc", key=KEY, process=4), "no option `process`"),
        (lambda c: c.encrypt_raw(b"", key=KEY), "`mode` is missing.*choose cc, cbc"),
        (lambda c: c.decrypt_raw(b"", mode="cc"), "`key` is missing"),
        (lambda c: c.decrypt_raw(b"", mode="cc", key_hex=KEY.hex()), "no option `key_hex`"),
        (lambda c: c.encrypt_raw(b"", mode="ctr", key=KEY, nonce=KEY), "no option `nonce`"),
        (lambda c: c.encrypt_raw(b"", mode="ecb", key=KEY), "pass insecure=True"),
        (lambda c: c.decrypt_raw(bytes(48), mode="cc", key=KEY), "the key, mode= and cipher="),
        (lambda c: c.decrypt_file("plain", "out", key=KEY, salvage=True, offset=1), "offset= and"),
        (lambda c: c.verify_file(FIXTURES / "file-v1-key.cc", passphrase="a"), "with key="),
        (lambda c: c.encrypt_raw(b"", mode=b"private", key=KEY), "`mode` must be text"),
        (lambda c: c.encrypt_raw(b"", mode="cc", key=KEY, cipher=b"private"), "`cipher` must be"),
        (lambda c: c.encrypt_raw(b"", mode="cc", key=KEY, cipher=["aes"]), "text, not list"),
        (lambda c: c.encrypt_raw(b"", mode="cc", key=KEY, backend=3), "`backend` must be text"),
        (lambda _: Coordinator(dask=object()), "`dask` must be text.*scheduler's address"),
        (lambda _: Coordinator(shared="."), "add cluster= or dask="),
        (lambda _: Coordinator(threads=1, workers=1), "threads and workers exclude"),
        (lambda _: open_disk(None, key=KEY), "`path` must be a path"),
        (lambda _: Coordinator(threads=2.0), "cannot run 2.0 threads"),
    ],
)
def test_a_mistake_is_named_and_shows_no_secret(one_thread, tmp_path, monkeypatch, call, complaint):
    monkeypatch.chdir(tmp_path)
    Path("plain").write_bytes(bytes(512))
    with pytest.raises(CounterchainError, match=complaint) as caught:
        call(one_thread)
    assert "private" not in str(caught.value)
    assert KEY.hex() not in str(caught.value)
    assert "--" not in str(caught.value)
    assert os.listdir() == ["plain"]


def test_every_keyword_in_a_hint_exists():
    calls = inspect.getmembers(Coordinator, inspect.isfunction)
    parameters = {name for _, call in calls for name in inspect.signature(call).parameters}
    assert {keyword.partition("=")[0] for keyword in KEYWORDS.values()} <= parameters


def test_only_a_hints_own_flags_become_keywords():
    hint = "add --force (not --forced or a-k), or run `ssh-keygen -i`"
    error = CounterchainError("cannot read -k", hint)
    assert str(error) == f"cannot read -k ({hint.replace('--force ', 'force=True ')})"
    assert error.hint == hint


@pytest.mark.parametrize("call", ["encrypt_file", "decrypt_file"])
def test_the_key_file_is_never_replaced(one_thread, key_file, call):
    before, sealed = key_file.read_text(), key_file.with_name("sealed")
    one_thread.encrypt_file(os.devnull, sealed, key=key_file)
    with pytest.raises(CounterchainError, match=r"the key and the output .* same file"):
        getattr(one_thread, call)(sealed, key_file, key=key_file)
    assert key_file.read_text() == before


@pytest.mark.parametrize("call", ["encrypt_file", "decrypt_file", "encrypt_disk"])
def test_the_key_and_the_data_cannot_share_a_pipe(one_thread, tmp_path, call):
    reader, writer = os.pipe()
    with open(reader, "rb") as source:
        with open(writer, "w") as pipe:
            pipe.write(bytes(32).hex())
        with pytest.raises(CounterchainError, match="the key and the input would both be read"):
            getattr(one_thread, call)(source, tmp_path / "out", key=f"/dev/fd/{reader}")
    assert not list(tmp_path.iterdir())
