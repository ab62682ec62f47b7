"""`counterchain.open`, `encrypt` and `decrypt`."""

import gc
import gzip
import io
import os
import random
import tarfile
import zipfile

import counterchain
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from counterchain import AuthenticationError, CounterchainError
from hypothesis import given
from hypothesis import strategies as st
from support.reference import read_file
from support.small_segments import HEADER, KEY, PLAIN, STORED, Counting, Stream, sealed
from support.vectors import flipped, message

SEGMENT = 4 << 20


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.cc"


def opened(file, mode="rb", **options):
    return counterchain.open(file, mode, key=KEY, **options)


@pytest.mark.parametrize("size", [0, 1000, SEGMENT - 1, SEGMENT, 2 * SEGMENT + 5])
def test_bytes_make_an_ordinary_file(size):
    data = random.Random(size).randbytes(size)
    result = counterchain.encrypt(data, key=KEY)
    assert type(result) is bytes
    assert read_file(result, KEY) == data
    assert counterchain.decrypt(memoryview(result), key=KEY) == data
    for damaged in (
        result[:-1],
        result[: HEADER + 5],
        result + b"x",
        flipped(result, len(result) - 40),
    ):
        with pytest.raises(AuthenticationError):
            counterchain.decrypt(damaged, key=KEY)


def test_importing_everything_leaves_pythons_own_open():
    exec("from counterchain import *", names := {})
    assert "open" not in names
    assert "open" in dir(counterchain)


STEPS = st.tuples(st.sampled_from(["read", "readline", 0, 1, 2]), st.integers(-300, 1200))


@given(size=st.sampled_from([0, 255, 256, 512, 1000]), steps=st.lists(STEPS, max_size=12))
def test_it_reads_and_seeks_as_the_plaintext_would(size, steps):
    model = io.BytesIO(message(size))
    with opened(io.BytesIO(sealed(message(size)))) as file:
        for step, number in steps:
            if isinstance(step, str):
                assert getattr(file, step)(max(number, -1)) == getattr(model, step)(max(number, -1))
            elif number + (0, model.tell(), size)[step] >= 0:
                assert file.seek(number, step) == model.seek(number, step)
            assert file.tell() == model.tell()


def test_only_the_segments_that_are_needed_are_read():
    source = Counting(b"prefix" + sealed(message(100 * PLAIN)))
    source.seek(6)
    with opened(source) as file:
        file.seek(50 * PLAIN + 3)
        assert file.read(10) == message(100 * PLAIN)[50 * PLAIN + 3 :][:10]
    assert source.taken == HEADER + STORED
    assert not source.closed


def test_damage_costs_only_its_segment():
    with opened(io.BytesIO(flipped(sealed(message(1000)), HEADER + STORED + 50))) as file:
        assert file.read(PLAIN) == message(PLAIN)
        for _ in range(2):
            with pytest.raises(AuthenticationError, match="segment 1"):
                file.read(1)
        file.seek(2 * PLAIN)
        assert file.read() == message(1000)[2 * PLAIN :]


@pytest.mark.parametrize("kept", [HEADER, HEADER + STORED, HEADER + STORED + 20])
@pytest.mark.parametrize(
    "use", [lambda it: it.read(), lambda it: it.seek(0, 2), lambda it: it.seek(9999) and it.read(1)]
)
def test_a_cut_file_has_no_end(kept, use):
    with pytest.raises(AuthenticationError, match="truncated"):
        use(opened(io.BytesIO(sealed(message(1000))[:kept])))


def test_a_stream_is_read_in_order():
    with opened(Stream(sealed(message(1000)))) as file:
        assert not file.seekable()
        assert (file.read(300), file.read(), file.read()) == (
            message(300),
            message(1000)[300:],
            b"",
        )
    with opened(Stream(flipped(sealed(message(1000)), HEADER + 50))) as file:
        for _ in range(2):
            with pytest.raises(CounterchainError):
                file.read(1)


@pytest.mark.parametrize("sizes", [[], [5, 0, 7], [SEGMENT], [1, 2 * SEGMENT, SEGMENT - 1]])
def test_writes_of_any_size_appear_on_closing(path, sizes):
    data = random.Random(1).randbytes(sum(sizes))
    source = io.BytesIO(data)
    with opened(path, "wb", sync=False) as file:
        assert [file.write(source.read(size)) for size in sizes] == sizes
        assert file.tell() == len(data)
        file.flush()
        assert not path.exists()
    assert read_file(path.read_bytes(), KEY) == data


@pytest.mark.parametrize(
    ("mode", "data"), [("wb", bytes(SEGMENT + 1)), ("wt", "text")], ids=["b", "t"]
)
def test_only_a_clean_close_commits(path, mode, data):
    path.write_bytes(b"precious")
    with pytest.raises(ZeroDivisionError), opened(path, mode) as file:
        file.write(data)
        raise ZeroDivisionError
    assert file.closed
    file.close()
    with pytest.warns(RuntimeWarning, match="never closed"):
        (file := opened(path, mode)).write(data)
        file.cycle = file
        del file
        gc.collect()
    with pytest.warns(RuntimeWarning, match="never closed"):
        opened(path, mode).write(data)
    assert (os.listdir(path.parent), path.read_bytes()) == ([path.name], b"precious")


@pytest.mark.parametrize("wrap", [pa.output_stream, io.TextIOWrapper])
def test_a_library_that_closes_it_does_not_commit_it(path, wrap):
    with pytest.raises(KeyError), opened(path, "wb") as file, wrap(file):
        raise KeyError
    assert not path.exists()
    with opened(path, "wb") as file:
        file.write(b"whole")
        wrap(file).close()
    assert read_file(path.read_bytes(), KEY) == b"whole"


def test_a_failed_write_is_never_committed():
    class Full(io.BytesIO):
        def write(self, data):
            if len(data) == SEGMENT + 96:
                raise OSError(28, "No space left on device")
            return super().write(data)

    file = opened(target := Full(), "wb")
    with pytest.raises(CounterchainError, match="No space"):
        file.write(bytes(SEGMENT))
    with pytest.raises(CounterchainError, match="earlier write"):
        file.close()
    assert file.closed
    with pytest.raises(AuthenticationError):
        counterchain.decrypt(target.getvalue(), key=KEY)


def test_text_is_utf_8_unless_told(path):
    with opened(path, "wt") as file:
        print("naïve", "日本", sep="\n", file=file)
    assert read_file(path.read_bytes(), KEY) == "naïve\n日本\n".encode()
    with opened(path, "rt") as file:
        assert list(file) == ["naïve\n", "日本\n"]
    with opened(path, "rt", encoding="latin-1") as file:
        assert file.read(4) == "naÃ¯"


@pytest.mark.parametrize(
    ("mode", "options", "problem"),
    [
        ("ab", {"key": KEY}, "mode 'ab'"),
        ("r+b", {"key": KEY}, "mode 'r.b'"),
        ("wb", {}, "secret is needed"),
        ("wb", {"key": KEY, "encoding": "ascii"}, "for text"),
        ("wb", {"identities": ["x"]}, "only read"),
        ("rb", {"recipients": ["x"]}, "only write"),
        ("rb", {"key": KEY}, "cannot read"),
    ],
)
def test_mistakes_are_named(path, mode, options, problem):
    with pytest.raises(CounterchainError, match=problem):
        counterchain.open(path, mode, **options)
    assert not path.exists()


def test_it_does_not_replace_its_own_key(key_file):
    with pytest.raises(CounterchainError, match="same file"):
        counterchain.open(key_file, "wb", key=key_file)


FRAME = pd.DataFrame({"id": range(1000), "name": [f"né{n}" for n in range(1000)]})


@pytest.mark.parametrize(
    ("kind", "write", "read"),
    [
        ("b", FRAME.to_parquet, pd.read_parquet),
        ("b", FRAME.to_feather, pd.read_feather),
        ("b", FRAME.to_pickle, pd.read_pickle),
        ("b", lambda file: FRAME.to_csv(file, index=False), pd.read_csv),
        ("t", lambda file: FRAME.to_csv(file, index=False), pd.read_csv),
    ],
    ids=["parquet", "feather", "pickle", "csv", "csv as text"],
)
def test_pandas(path, kind, write, read):
    with opened(path, "w" + kind) as file:
        write(file)
    with opened(path, "r" + kind) as file:
        pd.testing.assert_frame_equal(read(file), FRAME)


def test_pyarrow_reads_one_column_without_the_rest():
    columns = np.random.default_rng(1).random((8, SEGMENT // 8))
    with opened(stored := Counting(), "wb") as file:
        table = pa.table(dict(zip("abcdefgh", columns, strict=True)))
        pq.write_table(table, file, compression=None, use_dictionary=False)
    stored.seek(0)
    with opened(stored) as file:
        assert np.array_equal(pq.read_table(file, columns=["c"])["c"], columns[2])
    assert stored.taken < 3.1 * SEGMENT < len(stored.getvalue()) / 2


def test_numpy(path):
    array = np.arange(SEGMENT // 4).reshape(2, -1)
    with opened(path, "wb") as file:
        np.save(file, array)
    with opened(path) as file:
        assert np.array_equal(np.load(file), array)
    with opened(path, "wb") as file:
        np.savez(file, first=array[0], second=array[1])
    with opened(path) as file:
        assert np.array_equal(np.load(file)["second"], array[1])


@pytest.mark.parametrize("compression", ["", "gz"])
def test_tarfile(path, tmp_path, compression):
    for name in "ab":
        (tmp_path / name).write_text(name * 5000)
    with opened(path, "wb") as file, tarfile.open(fileobj=file, mode=f"w:{compression}") as tar:
        for name in "ab":
            tar.add(tmp_path / name, name)
    with opened(path) as file, tarfile.open(fileobj=file) as tar:
        assert [tar.extractfile(name).read(2) for name in "ba"] == [b"bb", b"aa"]


def test_zipfile_and_gzip(path):
    with opened(path, "wb") as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("a.gz", gzip.compress(b"inner"))
    with opened(path) as file, zipfile.ZipFile(file) as archive:
        assert gzip.GzipFile(fileobj=archive.open("a.gz")).read() == b"inner"
