"""What --recursive keeps, what it refuses, and where it runs."""

import os
import random
import resource
import shutil
import subprocess
from pathlib import Path

import counterchain
import pytest
from counterchain.common.formats.secret import Argon2Parameters
from counterchain.common.platform.folder import Folder
from counterchain.coordinator.folders import names, walk
from support.commands import command, run
from support.hosts import Hosts
from support.trees import AS_A_USER, contents, make, modes_and_times, said

ENCRYPT = "encrypt -k my.key --recursive plain -o vault"
DECRYPT = "decrypt -k my.key --recursive vault -o back"
TREE = {
    "a": b"one",
    "empty": b"",
    "a.cc": b"int main;",
    "new\nline\x1b\udcff": b"odd",
    "sub/large": random.Random(1).randbytes(4_300_000),
    "sub/nothing": None,
    "sub/up": "..",
    "dangling": "/no/such/place",
}


def sealed(data):
    return counterchain.encrypt(data, key="my.key")


def test_a_tree_comes_back_with_its_modes_times_and_links(either_hiding):
    plain = make("plain", TREE)
    for number, path in enumerate([plain, *plain.rglob("*")]):
        os.utime(path, ns=(1, 10**18 + number), follow_symlinks=False)
    for name, mode in {"a": 0o400, "empty": 0o777, "sub": 0o1750, ".": 0o710}.items():
        (plain / name).chmod(mode)
    assert said(ENCRYPT) == "Encrypted 5 files (4.3 MB) and copied 2 links in 3 folders.\n"
    vault = contents("vault")
    for name, content in TREE.items():
        if isinstance(content, bytes):
            assert counterchain.decrypt(vault[name + ".cc"], key="my.key") == content
        else:
            assert vault[name] == content
    assert "Verified 5 files" in said("verify -k my.key --recursive vault")
    said(DECRYPT)
    assert contents("back") == contents("plain")
    assert modes_and_times("back") == modes_and_times("plain")
    assert sorted(modes_and_times("vault").values()) == sorted(modes_and_times("plain").values())


def test_a_wrong_key_leaves_only_the_folders_that_were_there():
    make("vault", {"a/b/c.cc": sealed(b"c"), "old/d.cc": sealed(b"d")})
    said("keygen -o wrong.key")
    wrong = DECRYPT.replace("my.key", "wrong.key")
    assert said(wrong, status=1).endswith("Decrypted 0 files (0 B of ciphertext); 2 failed.\n")
    assert not os.path.exists("back")
    make("back", {"old": None})
    said(wrong, status=1)
    assert contents("back") == {"old": None}


def test_setuid_is_dropped_and_an_existing_top_keeps_its_mode():
    vault = make("vault", {"sub/a.cc": sealed(b"a")})
    for path in vault, vault / "sub", vault / "sub/a.cc":
        path.chmod(0o6777)
    os.mkdir("back", 0o700)
    said(DECRYPT)
    modes = {name: mode for name, (mode, _) in modes_and_times("back").items()}
    assert modes == {".": "drwx------", "sub": "drwxrwxrwx", "sub/a": "-rwxrwxrwx"}


def test_a_pipe_is_reported_and_hard_links_become_files():
    os.mkfifo(make("plain", {"a": b"a"}) / "pipe")
    os.link("plain/a", "plain/b")
    report = said(ENCRYPT)
    assert "warning: plain/pipe is a pipe" in report
    assert "1 left out" in report
    assert {it.name: it.stat().st_nlink for it in Path("vault").iterdir()} == {"a.cc": 1, "b.cc": 1}


@pytest.mark.parametrize("rival", [None, "elsewhere"])
def test_a_file_gives_way_to_a_folder_or_link_of_its_new_name(rival):
    make("plain", {"a": b"a", "a.cc": rival, "n" * 254: b"", "z": b"z"})
    report = said(ENCRYPT, status=1)
    assert "plain/a and plain/a.cc would both become vault/a.cc" in report
    assert "n.cc is too long" in report
    assert contents("vault").keys() == {"a.cc", "z.cc"}
    assert contents("vault")["a.cc"] == rival


def test_decrypting_goes_on_past_each_bad_name_and_file():
    good = sealed(b"good")
    bad = {"a.cc": good, ".cc": good, "..cc": good, "...cc": good, "bare": good}
    bad |= {"cut.cc": good[:-1], "x\nerror\x1b.cc": good[:-1] + bytes([good[-1] ^ 1])}
    make("vault", {**bad, "a": None, "z.cc": good})
    report = said(DECRYPT, status=1)
    assert contents("back") == {"a": None, "z": b"good"}
    assert report.count("error: ") == len(bad)
    assert r"vault/x\nerror\x1b.cc is damaged" in report
    assert report.endswith("; 7 failed.\n")
    assert said("verify -k my.key --recursive vault", status=1).endswith("; 6 failed.\n")


def test_an_output_that_ignores_case_loses_nothing(monkeypatch):
    link, info_of = os.link, Folder.info_of
    monkeypatch.setattr(os, "link", lambda old, new, **at: link(old, new.upper(), **at))
    monkeypatch.setattr(Folder, "info_of", lambda folder, name: info_of(folder, name.upper()))
    make("vault", {"A.cc": sealed(b"upper"), "a.cc": sealed(b"lower")})
    for again in [], ["--resume"]:
        assert "the name back/a is taken" in said(DECRYPT, *again, status=1)
        assert contents("back") == {"A": b"upper"}


def test_no_link_in_the_output_is_followed(tmp_path):
    outside = make(tmp_path / "outside", {"file": b"kept"})
    make("vault", {"file": f"{outside}/file", "sub": str(outside), "hard.cc": sealed(b"new")})
    said(DECRYPT)
    os.unlink("back/hard")
    os.link(outside / "file", "back/hard")
    shutil.rmtree("vault")
    make("vault", dict.fromkeys(["file.cc", "sub/file.cc", "hard.cc"], sealed(b"new")))
    before = modes_and_times(outside)
    assert said(DECRYPT, "--force", status=1).count("is a link, and in the way") == 2
    assert (contents(outside), modes_and_times(outside)) == ({"file": b"kept"}, before)
    assert Path("back/hard").read_bytes() == b"new"


def test_keys_are_not_replaced(key_file):
    key = key_file.read_bytes()
    make("vault", {"my.key.cc": sealed(b"x"), "other.key.cc": sealed(b"x")})
    make("back", {"my.key": key, "other.key": key})
    line = "decrypt -k back/my.key --recursive vault -o back"
    assert "back/other.key is a key file" in said(line, status=1)
    assert contents("back") == {"my.key": key, "other.key": key}
    assert "the key and the output (back/my.key)" in said(line, "--force", status=1)
    assert contents("back") == {"my.key": key, "other.key": b"x"}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("encrypt --recursive plain -o plain/sub/new", "one holds the other"),
        ("encrypt --recursive plain -o alias/new", "one holds the other"),
        ("decrypt --recursive plain/sub -o plain", "one holds the other"),
        ("encrypt --recursive plain", "name one with -o"),
        ("encrypt --recursive -o out", "needs a folder to read"),
        ("encrypt --recursive plain/sub/a -o out", "is not a folder"),
        ("encrypt --recursive plain -o plain/sub/a", "is not a folder"),
        ("encrypt --recursive missing -o out", "No such file"),
        ("encrypt --recursive plain -o memory://out", "is a URL"),
        ("encrypt --recursive plain -o out --cluster missing", "missing"),
        ("encrypt --recursive plain -o out --cluster c --shared plain", "not under the shared"),
        ("decrypt --recursive plain -o out --offset 0", "--offset is for one file"),
        ("decrypt --recursive plain -o out --salvage", "--salvage is for one file"),
        ("verify --recursive plain --against plain", "--against is for one file"),
        ("verify --recursive plain --resume", "nothing to resume"),
        ("encrypt plain/sub/a -o out --resume", "add --recursive"),
        ("encrypt plain -o out", "--recursive"),
        ("encrypt -r plain -o out", "--recursive"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(line, words):
    before = contents(make(".", {"plain/sub/a": b"a", "alias": "plain"}))
    assert words in said(line, "-k", "my.key", status=1)
    assert contents(".") == before


def test_a_passphrase_is_stretched_once_and_resume_reads_its_longer_header(monkeypatch):
    hashes = []
    monkeypatch.setattr(Argon2Parameters, "hash", lambda _, *it: hashes.append(it) or it[1])
    make(".", {"words": b"open sesame", **{f"plain/{n}": b"x" * n for n in range(20)}})
    for line in "encrypt plain -o vault", "decrypt vault -o back":
        hashes.clear()
        said(line, "--recursive", "--passphrase-file=words")
        assert len(hashes) == 1
        assert "20 done before" in said(line, "--recursive", "--passphrase-file=words", "--resume")
    assert contents("back") == contents("plain")


@pytest.mark.parametrize("line", [ENCRYPT, DECRYPT])
def test_resume_redoes_only_what_does_not_fit(line):
    make("plain", {**dict.fromkeys(["same", "touched", "cut", "gone"], b"x" * 40), "link": "a"})
    said(ENCRYPT), said(DECRYPT)
    output, suffix = ("vault", ".cc") if line == ENCRYPT else ("back", "")
    os.utime(f"{output}/touched{suffix}", ns=(1, 1))
    old = os.stat(cut := f"{output}/cut{suffix}")
    os.truncate(cut, old.st_size - 1)
    os.utime(cut, ns=(1, old.st_mtime_ns))
    os.unlink(f"{output}/gone{suffix}")
    *redone, summary = said(line, "--resume", "-v").splitlines()
    assert [Path(it).stem for it in redone] == ["cut", "gone", "touched"]
    assert "1 done before" in summary


def test_read_only_folders_are_filled_and_resumed_and_a_closed_one_is_reported():
    def encrypt(*options):
        words = [*AS_A_USER, *command(*ENCRYPT.split(), *options)]
        return subprocess.run(words, capture_output=True, text=True).stderr

    plain = make("plain", {"sub/a": b"a", "sub/b": b"b", "shut/c": b"c"})
    for name, mode in {"sub/a": 0o444, "sub/b": 0, "sub": 0o555, "shut": 0o444, ".": 0o555}.items():
        (plain / name).chmod(mode)
    assert encrypt().count("Permission denied") == 2
    (plain / "sub/b").chmod(0o444)
    (plain / "shut").chmod(0o555)
    os.utime(plain / "sub/a")
    assert encrypt("--resume").startswith("Encrypted 3 files")
    assert sorted(modes_and_times("vault").values()) == sorted(modes_and_times("plain").values())


def test_a_deep_tree_needs_few_descriptors():
    def bottom(top, making=False):
        folder = Folder.at(top)
        for _ in range(1100):
            if making:
                folder.make_folder("deep")
            folder = folder.child("deep")
        return folder

    os.mkdir("plain")
    try:
        deepest = bottom("plain", making=True)
        os.link("my.key", "a", dst_dir_fd=deepest.fd)
        few = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))}
        run(*ENCRYPT.split(), "--no-sync", **few)
        with open(bottom("vault").open_file("a.cc"), "rb") as file:
            assert counterchain.decrypt(file.read(), key="my.key") == Path("my.key").read_bytes()
    finally:
        subprocess.run(["rm", "-rf", "plain", "vault"])  # shutil would recurse.


def test_names_that_wait_on_disk_all_come_back(monkeypatch):
    monkeypatch.setattr(names, "HELD", 2)
    monkeypatch.setattr(walk, "HELD", 2)
    make("plain", {f"{n % 7}\udcff/{n % 3}/{n}": b"%d" % n for n in range(60)})
    said(ENCRYPT, "--no-sync"), said(DECRYPT, "--no-sync")
    assert contents("back") == contents("plain")


@pytest.mark.parametrize("place", ["workers", "shared", "dask"])
def test_workers_do_it_and_nothing_is_done_directly(place, request, tmp_path, monkeypatch):
    os.link(make("plain", TREE) / "a", "plain/hard")
    monkeypatch.setattr("counterchain.coordinator.folders.ciphers.Encryption.directly", None)
    where = ["--workers", 2]
    if place == "dask":
        where = ["--dask", request.getfixturevalue("dask_hosts").address]
    elif place == "shared":
        hosts = Hosts(tmp_path / "lab", 2, f"--share={tmp_path}").__enter__()
        request.addfinalizer(hosts.__exit__)
        where = ["--cluster", hosts.cluster_file, "--shared", tmp_path]
    assert "warning" not in said(ENCRYPT, *where) + said(DECRYPT, *where)
    assert contents("back") == contents("plain")
    assert modes_and_times("back") == modes_and_times("plain")
