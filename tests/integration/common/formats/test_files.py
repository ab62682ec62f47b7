"""Encrypted files: the specification, frozen fixtures, and every kind of damage."""

import random
import struct
import zlib

import pytest
from counterchain.common.formats import codec, keys
from counterchain.common.formats.keyring import Keyring
from counterchain.common.formats.secret import Secret
from counterchain.coordinator import AuthenticationError, CounterchainError
from counterchain.coordinator.runtime.threads import Threads
from hypothesis import given
from hypothesis import strategies as st
from support import reference
from support.executors import Shuffling, run_plan
from support.vectors import FIXTURES, message

KEY = bytes(range(32))
SECRET = Keyring([Secret.of(KEY, None)])
HEADER, SEGMENT = 100, 256 + 96


def encrypt(plaintext, processes=4, segment_bytes=256, slots=3, *, folder):
    (folder / "plain").write_bytes(plaintext)
    run_plan(
        lambda job: codec.encrypt(job, SECRET, processes, segment_bytes),
        folder / "plain",
        folder / "sealed",
        Shuffling(slots),
    )
    return (folder / "sealed").read_bytes()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("format")


@pytest.fixture(scope="module")
def sealed(folder):
    """Three full segments and a short one."""
    return encrypt(message(800), folder=folder)


@pytest.fixture(scope="module")
def refusal(one_thread, tmp_path_factory):
    """Decrypt over an existing file, and return the error once nothing has changed."""
    folder = tmp_path_factory.mktemp("refusals")
    (folder / "out").write_bytes(b"precious")

    def refuse(data, **secret):
        (folder / "in").write_bytes(data)
        with pytest.raises(CounterchainError) as caught:
            one_thread.decrypt_file(folder / "in", folder / "out", **secret or {"key": KEY})
        assert (folder / "out").read_bytes() == b"precious"
        assert sorted(path.name for path in folder.iterdir()) == ["in", "out"]
        assert caught.value.hint
        return caught.value.message

    return refuse


@given(
    length=st.integers(0, 3000) | st.sampled_from([255, 256, 257, 512, 1024]),
    processes=st.integers(1, 16),
    segment_bytes=st.sampled_from([256, 272, 1024]),
    slots=st.integers(1, 20),
)
def test_a_stranger_can_read_it(folder, one_thread, length, processes, segment_bytes, slots):
    data = encrypt(message(length), processes, segment_bytes, slots, folder=folder)
    assert reference.read_file(data, KEY) == message(length)
    one_thread.decrypt_file(folder / "sealed", folder / "opened", key=KEY)
    assert (folder / "opened").read_bytes() == message(length)


@pytest.mark.parametrize("length", [0, 1, 4 << 20, 9_000_001])
def test_on_every_executor(anywhere, tmp_path, length):
    (tmp_path / "in").write_bytes(message(length))
    anywhere.encrypt_file(tmp_path / "in", tmp_path / "sealed", key=KEY)
    assert reference.read_file((tmp_path / "sealed").read_bytes(), KEY) == message(length)
    anywhere.verify_file(tmp_path / "sealed", key=KEY)
    anywhere.decrypt_file(tmp_path / "sealed", tmp_path / "out", key=KEY)
    assert (tmp_path / "out").read_bytes() == message(length)


@pytest.mark.parametrize(
    ("name", "secret"),
    [
        ("file-v1-key.cc", {"key": FIXTURES / "key-v1.key"}),
        ("file-v1-passphrase.cc", {"passphrase": "corr\u00e9ct horse"}),
    ],
)
def test_version_1_still_opens(one_thread, tmp_path, name, secret):
    one_thread.decrypt_file(FIXTURES / name, tmp_path / "out", **secret)
    assert (tmp_path / "out").read_bytes() == message(800)
    secret = {"key": keys.read_key(secret["key"])} if "key" in secret else secret
    assert reference.read_file((FIXTURES / name).read_bytes(), **secret) == message(800)


def test_every_file_and_segment_gets_fresh_randomness(folder):
    first, second = (encrypt(bytes(512), folder=folder) for _ in range(2))
    assert first[32:64] != second[32:64]
    assert first[HEADER + 16 :][:16] != first[HEADER + SEGMENT + 16 :][:16]


def test_a_flipped_bit_in_any_byte(sealed, refusal):
    for at in range(len(sealed)):
        damaged = bytearray(sealed)
        damaged[at] ^= 1 << at % 8
        said = refusal(damaged)
        assert ("header" in said or "version" in said) if at < HEADER else "damaged" in said


def test_truncation_at_any_byte(sealed, refusal):
    assert "empty" in refusal(b"")
    for length in range(1, len(sealed)):
        assert "truncated" in refusal(sealed[:length])
    assert "where segment 2 should begin" in refusal(sealed[: HEADER + 2 * SEGMENT])


def parts_of(data):
    return data[:HEADER], *(data[at : at + SEGMENT] for at in range(HEADER, len(data), SEGMENT))


def checksummed(data):
    return data + zlib.crc32(data).to_bytes(4)


def test_misplaced_segments(sealed, refusal, folder):
    header, a, b, c, last = parts_of(sealed)
    assert "swapped" in refusal(header + b + a + c + last)
    assert "missing" in refusal(header + a + c + last)
    assert "repeated" in refusal(header + a + a + b + c + last)
    assert "appended" in refusal(sealed + last)
    assert "appended" in refusal(sealed + b"\0")
    foreign = parts_of(encrypt(message(800), folder=folder))[2]
    assert "segment 1 fails" in refusal(header + a + foreign + c + last)


def test_relabelled_segments(sealed, refusal):
    """Labels need no key, so only the HMAC can catch this."""
    header, a, b, c, last = parts_of(sealed)
    assert "segment 0 fails" in refusal(header + a[:16] + b[16:] + b[:16] + a[16:] + c + last)
    assert "segment 1 fails" in refusal(
        header + a + checksummed(struct.pack(">QI", 1, 32)) + last[16:]
    )


def test_wrong_secrets(sealed, refusal):
    by_passphrase = (FIXTURES / "file-v1-passphrase.cc").read_bytes()
    assert "wrong key" in refusal(sealed, key=bytes(32))
    assert "wrong passphrase" in refusal(by_passphrase, passphrase="correct horse")
    assert "needs a key" in refusal(sealed, passphrase="anything")
    assert "needs a passphrase" in refusal(by_passphrase)


@pytest.mark.parametrize(
    ("offset", "value", "complaint"),
    [
        (12, b"\0\3", "version 3, newer"),
        (12, b"\0\0", "impossible"),
        (14, b"\2", "impossible"),
        (15, b"\x11", "impossible"),
        (15, b"\3", "wrong passphrase"),
        (16, b"\xff\xff\xff\xf0", "segments of 4,294,967,280 bytes"),
        (20, b"\xff\xff\xff\xff", "4,194,303 MiB of memory"),
        (24, b"\xff\xff\xff\xff", "passes"),
        (28, bytes(4), "lanes"),
    ],
)
def test_forged_headers(refusal, offset, value, complaint):
    data = bytearray((FIXTURES / "file-v1-passphrase.cc").read_bytes())
    data[offset : offset + len(value)] = value
    data[:HEADER] = checksummed(data[: HEADER - 4])
    assert complaint in refusal(data, passphrase="corr\u00e9ct horse")


@given(st.data())
def test_any_splice_is_refused(sealed, refusal, data):
    start = data.draw(st.integers(0, len(sealed)))
    end = data.draw(st.integers(start, min(start + 400, len(sealed))))
    spliced = sealed[:start] + data.draw(st.binary(max_size=40)) + sealed[end:]
    if spliced != sealed:
        assert refusal(spliced)


def test_a_pipe_gets_only_verified_segments(sealed, tmp_path):
    damaged = bytearray(sealed)
    damaged[HEADER + 2 * SEGMENT + 40] ^= 1
    (tmp_path / "in").write_bytes(damaged)
    with open(tmp_path / "out", "wb") as stream, pytest.raises(AuthenticationError):
        run_plan(
            lambda job: codec.decrypt(job, SECRET),
            tmp_path / "in",
            stream.fileno(),
        )
    assert (tmp_path / "out").read_bytes() == message(512)


def test_input_that_changes_is_caught(tmp_path):
    source = tmp_path / "in"
    source.write_bytes(message(100_000))

    def encrypt_while_it_shrinks(job):
        source.write_bytes(message(50_000))
        codec.encrypt(job, SECRET, segment_bytes=1024)

    with pytest.raises(CounterchainError, match="changed while it was being read"):
        run_plan(encrypt_while_it_shrinks, source, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("size", [0, 15, 256, 257, 1000])
def test_whole_and_split_segments_are_the_same_bytes(size, tmp_path, monkeypatch):
    (tmp_path / "plain").write_bytes(message(size))
    files = []
    for executor in Threads(1), Shuffling():
        monkeypatch.setattr("os.urandom", random.Random(size).randbytes)
        ends = tmp_path / "plain", tmp_path / "sealed"
        run_plan(lambda job: codec.encrypt(job, SECRET, 5, 256), *ends, executor)
        files.append(ends[1].read_bytes())
    assert files[0] == files[1]
    assert reference.read_file(files[0], KEY) == message(size)
