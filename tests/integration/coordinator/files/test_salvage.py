"""`decrypt --salvage`."""

import io
import re

import pytest
from counterchain import AuthenticationError, CounterchainError
from counterchain.common.formats.codec import seal_here
from counterchain.common.formats.frames import Frame
from counterchain.common.formats.header_versions import create_header
from counterchain.common.formats.keyring import Keyring
from counterchain.common.formats.secret import Secret
from counterchain.common.formats.whole_segment import WholeSegment
from support.commands import fail
from support.small_segments import HEADER, KEY, PLAIN, STORED, Stream, sealed
from support.vectors import flipped, message

PLAINTEXT = message(4 * PLAIN + 100)
FILE = sealed(PLAINTEXT)
PARTS = [FILE[:HEADER]] + [FILE[at : at + STORED] for at in range(HEADER, len(FILE), STORED)]


def salvage(coordinator, damaged, kind=io.BytesIO):
    """The output, and the ranges that are said to be lost."""
    with pytest.raises(AuthenticationError, match="is damaged") as caught:
        coordinator.decrypt_file(kind(damaged), output := io.BytesIO(), key=KEY, salvage=True)
    lost = re.findall(r"from offset (\d+) to (\d*)", caught.value.message)
    return output.getvalue(), [(int(start), int(end) if end else None) for start, end in lost]


def without(*lost):
    plaintext = bytearray(PLAINTEXT)
    for start, end in lost:
        plaintext[start:end] = bytes(end - start if end else 0)
    return plaintext, list(lost)


def test_one_damaged_byte_costs_at_most_its_segment(one_thread):
    for at in [*range(0, HEADER, 9), 13, 14, *range(HEADER, len(FILE), 5)]:
        number, within = divmod(at - HEADER, STORED)
        lost = [(number * PLAIN, min((number + 1) * PLAIN, len(PLAINTEXT)))]
        harmless = at < HEADER or within < 16
        assert salvage(one_thread, flipped(FILE, at)) == without(*([] if harmless else lost)), at


@pytest.mark.parametrize("at", [13, 14, 23, 40, 200])
def test_a_version_2_header_is_repaired_too(one_thread, at):
    assert salvage(one_thread, flipped(sealed(PLAINTEXT, [bytes(32), KEY]), at)) == without()


def arranged(*numbers):
    return PARTS[0] + b"".join(PARTS[1 + number] for number in numbers)


@pytest.mark.parametrize("kind", [io.BytesIO, Stream])
@pytest.mark.parametrize(
    ("damaged", "lost"),
    [
        (FILE[:500] + FILE[507:], [(256, 512)]),
        (FILE[:500] + bytes(3000) + FILE[500:], [(256, 512)]),
        (FILE[:500] + bytes(600) + FILE[1100:], [(256, 768)]),
        (FILE[:452] + b"junk" + FILE[452:], []),
        (FILE[:452] + Frame(0, 1).label * 12 + FILE[452:], []),
        (FILE + b"junk", []),
        (FILE[:-1], [(1024, 1124)]),
        (FILE[:900], [(512, None)]),
        (arranged(0, 1), [(512, None)]),
        (arranged(1, 3, 4), [(0, 256), (512, 768)]),
        (arranged(4, 2, 1, 1, 3, 0), []),
        (arranged(0) + sealed(PLAINTEXT)[452:804] + FILE[804:], [(256, 512)]),
    ],
    ids=[
        "dropped",
        "inserted",
        "zeroed",
        "between",
        "labels",
        "appended",
        "cut",
        "cut-early",
        "cut-between",
        "missing",
        "shuffled",
        "foreign",
    ],
)
def test_segments_are_found_wherever_they_lie(one_thread, damaged, lost, kind):
    assert salvage(one_thread, damaged, kind) == without(*lost)


def test_a_sound_file_is_just_decrypted(anywhere, tmp_path):
    anywhere.decrypt_file(io.BytesIO(FILE), tmp_path / "out", key=KEY, salvage=True)
    assert (tmp_path / "out").read_bytes() == PLAINTEXT


@pytest.mark.parametrize(
    ("damaged", "key", "problem"),
    [
        (FILE, bytes(32), "wrong key"),
        (FILE[:200], KEY, "no segment"),
        (FILE[:40] + bytes(8) + FILE[48:], KEY, "header .* is damaged"),
    ],
    ids=["key", "body", "header"],
)
def test_with_nothing_to_keep_nothing_is_written(one_thread, tmp_path, damaged, key, problem):
    with pytest.raises(AuthenticationError, match=problem):
        one_thread.decrypt_file(io.BytesIO(damaged), tmp_path / "out", key=key, salvage=True)
    assert not list(tmp_path.iterdir())


def test_forged_labels_cost_little(one_thread, monkeypatch):
    tried, run_here = [], WholeSegment.run_here
    monkeypatch.setattr(WholeSegment, "run_here", lambda it: tried.append(1) or run_here(it))
    labels = Frame(1, PLAIN).label * 2200
    assert salvage(one_thread, arranged(0) + labels) == without((256, None))
    assert len(tried) < 11 * len(labels) / STORED


def test_a_tiny_file_cannot_fill_the_disk(one_thread):
    header, keys = create_header(Keyring([Secret.of(KEY, None)]), 16, PLAIN)
    far = bytes(header) + seal_here(header, keys, Frame(1 << 40, 5), memoryview(b"hello"))
    with pytest.raises(CounterchainError, match=r"mostly zeros.*force=True"):
        one_thread.decrypt_file(io.BytesIO(far), io.BytesIO(), key=KEY, salvage=True)


def test_the_command_keeps_its_output_and_fails(tmp_path):
    (tmp_path / "key").write_text(KEY.hex())
    (tmp_path / "sealed").write_bytes(flipped(FILE, 500))
    decrypt = "decrypt", "-k", "key", "sealed", "-o", "out"
    assert "--salvage" in fail(*decrypt, cwd=tmp_path)
    assert "from offset 256 to 512" in fail(*decrypt, "--salvage", cwd=tmp_path)
    assert (tmp_path / "out").read_bytes() == without((256, 512))[0]
