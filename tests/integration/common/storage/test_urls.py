"""URLs that need no S3 server. tests/system/object_stores has those that do."""

import io
import random
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import counterchain
import fsspec
import pytest
from counterchain import AuthenticationError, CounterchainError
from counterchain.common.storage.locations import storage_at
from counterchain.common.storage.remote import retries
from counterchain.common.storage.remote.part import LEAST_BYTES, MOST_PARTS
from counterchain.common.storage.remote.upload import part_bytes
from counterchain.common.storage.remote.urls import redacted

KEY, DATA = bytes(32), random.Random(0).randbytes(9_000_001)


@pytest.fixture
def memory():
    yield (files := fsspec.filesystem("memory"))
    files.store.clear()


def test_any_file_system_serves_both_ways(threads, memory, tmp_path):
    memory.pipe("/in/plain", DATA)
    threads.encrypt_file("memory://in/plain", "memory://in/sealed", key=KEY)
    threads.decrypt_file("memory://in/sealed", f"file://{tmp_path}/opened", key=KEY)
    assert (tmp_path / "opened").read_bytes() == DATA
    assert memory.find("/") == ["/in/plain", "/in/sealed"]


@pytest.mark.parametrize(
    ("text", "label"),
    [("S3://Bucket/Key", "s3://Bucket/Key"), ("FILE:///a", "/a"), ("c://a", "c://a")],
)
def test_a_scheme_has_any_case_and_is_no_drive(text, label):
    assert storage_at(text, "input").label == label


def test_an_output_is_whole_or_absent(threads, memory):
    memory.pipe({"/bad": counterchain.encrypt(DATA, key=KEY)[:-1], "/out": b"old"})
    with pytest.raises(AuthenticationError):
        threads.decrypt_file("memory://bad", "memory://out", key=KEY)
    assert (memory.find("/"), memory.cat("/out")) == (["/bad", "/out"], b"old")


def test_an_input_that_changes_is_caught(threads, memory):
    memory.pipe("/plain", DATA)
    with pytest.raises(CounterchainError, match="changed while it was being read"):
        threads.encrypt_file(
            "memory://plain",
            io.BytesIO(),
            key=KEY,
            progress=lambda *_: memory.pipe("/plain", DATA[::-1]),
        )


@pytest.mark.parametrize(
    ("source", "output", "words"),
    [
        ("memory://absent", "memory://out", "no such file"),
        ("memory://in", "memory://out", "is a folder"),
        ("memory://in/a", "memory://in", "is a folder"),
        ("memory://in/a", "memory:///in/a", "are the same"),
        ("memroy://in/a", "memory://out", "knows no scheme"),
    ],
)
def test_mistakes_are_named(threads, memory, source, output, words):
    memory.pipe("/in/a", b"x")
    with pytest.raises(CounterchainError, match=words):
        threads.encrypt_file(source, output, key=KEY)


class Pages(SimpleHTTPRequestHandler):
    """It serves ranges only if the query says so, and each only when it is asked again."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        span = self.headers.get("Range", "").removeprefix("bytes=")
        if not (span and "ranges" in self.path):
            return super().do_GET()
        start, stop = map(int, span.split("-"))
        busy = (start, stop) not in self.server.seen
        self.server.seen.add((start, stop))
        data = b"" if busy else DATA[start : stop + 1]
        self.send_response(503 if busy else 206)
        self.send_header("Content-Length", len(data))
        self.end_headers()
        return self.wfile.write(data)


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setattr(retries, "sleep", lambda _: None)
    (tmp_path / "plain").write_bytes(DATA)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Pages, directory=tmp_path)) as server:
        server.seen, server.handle_error = set(), lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("query", ["", "?ranges"])
def test_a_web_server_is_read_with_ranges_or_without(threads, site, query):
    threads.encrypt_file(f"http://{site}/plain{query}", sealed := io.BytesIO(), key=KEY)
    assert counterchain.decrypt(sealed.getvalue(), key=KEY) == DATA


def test_errors_show_no_credentials(threads, site):
    url = f"http://me:hush@{site}/absent?signature=hush"
    for ends, words in [((url, io.BytesIO()), "status 404"), ((io.BytesIO(), url), "cannot do")]:
        with pytest.raises(CounterchainError, match=words) as caught:
            threads.encrypt_file(*ends, key=KEY)
        assert "hush" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("s3://id:se/cret@bucket/a", "s3://…@bucket/a"),
        ("ftp://me:p@ss@host/a", "ftp://…@host/a"),
        ("https://token@host/a?signature=1", "https://…@host/a?…"),
        ("zip://a::sftp://me:12@host/b", "zip://a::sftp://…@host/b"),
        ("http://host:80/a@b", "http://host:80/a@b"),
    ],
)
def test_credentials_are_left_out_of_a_label(url, shown):
    assert redacted(url) == shown


def test_a_path_may_look_like_a_url(threads, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "memory:" / "in").mkdir(parents=True)
    (folder / "a").write_bytes(b"x")
    threads.encrypt_file("memory://in/a", "memory://in/b", key=KEY)
    assert counterchain.decrypt((folder / "b").read_bytes(), key=KEY) == b"x"


def test_a_missing_extra_is_named(threads, monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    monkeypatch.delitem(sys.modules, "counterchain.common.storage.remote.generic", raising=False)
    with pytest.raises(CounterchainError, match=r"package fsspec.*pip install botocore fsspec"):
        threads.verify_file("memory://a", key=KEY)


@pytest.mark.parametrize("expected", [0, 1, 10**9, 83 * 10**9, 10**12, 5 << 40])
def test_ten_thousand_parts_suffice(expected):
    sizes = [part_bytes(number, expected) for number in range(1, MOST_PARTS + 1)]
    assert LEAST_BYTES <= min(sizes) <= max(sizes) <= 5 << 30
    assert sum(sizes) >= (expected or 5 << 40)


def test_a_chain_that_ends_in_a_local_file_is_no_output(threads, tmp_path):
    (path := tmp_path / "plain").write_bytes(b"precious")
    with pytest.raises(CounterchainError, match="name that by its path"):
        threads.encrypt_file(path, f"simplecache::file://{path}", key=KEY)
    assert path.read_bytes() == b"precious"
