"""`rekey`, of named files and of trees."""

import errno
import os
import random
import struct
import subprocess
from pathlib import Path

import counterchain
import pyrage
import pytest
from counterchain.common.formats.header_versions import header_size, parse_header
from counterchain.common.formats.secret import Argon2Parameters
from counterchain.coordinator.files import rekey
from support.commands import command
from support.trees import AS_A_USER, contents, make, modes_and_times, said

PLAIN = random.Random(1).randbytes(3000)
ROTATE = "rekey -k my.key --to-key new.key"
FILE = Path("vault/a.cc")


@pytest.fixture(autouse=True)
def vault(here):
    said("keygen -o new.key")
    return make("vault", {"a.cc": counterchain.encrypt(PLAIN, key="my.key")})


@pytest.fixture(params=["vault/a.cc", "--recursive vault"])
def target(request):
    return request.param


@pytest.fixture
def hashes(monkeypatch):
    """Each passphrase that is stretched, at no cost."""
    made = []
    monkeypatch.setattr(
        Argon2Parameters, "hash", lambda _, words, salt: made.append(words) or (words + salt)[:32]
    )
    return made


def opens(path=FILE, **secret):
    try:
        return counterchain.decrypt(path.read_bytes(), **secret) == PLAIN
    except counterchain.AuthenticationError:
        return False


def body(path):
    return (data := path.read_bytes())[header_size(data) :]


@pytest.mark.parametrize("in_kernel", [True, False])
def test_the_body_mode_and_time_stay_and_the_old_key_stops_working(target, in_kernel, monkeypatch):
    monkeypatch.setattr(rekey, "WRITE_BACK_BYTES", 1000)
    if not in_kernel:
        monkeypatch.delattr(os, "copy_file_range", raising=False)
    FILE.chmod(0o440)
    before = body(FILE), modes_and_times("vault")["a.cc"]
    assert said(f"{ROTATE} {target}").startswith("Rekeyed 1 file ")
    assert (body(FILE), modes_and_times("vault")["a.cc"]) == before
    assert parse_header(FILE.read_bytes(), "").version == 2
    assert opens(key="new.key")
    assert not opens(key="my.key")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_owners_and_acl_stay(target):
    entries = (1, 6, -1), (2, 4, 77), (4, 0, -1), (16, 4, -1), (32, 0, -1)
    acl = b"\2\0\0\0" + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    os.setxattr(FILE, "system.posix_acl_access", acl)
    os.chown(FILE, 12, 34)
    said(f"{ROTATE} {target}")
    assert (FILE.stat().st_uid, FILE.stat().st_gid) == (12, 34)
    assert os.getxattr(FILE, "system.posix_acl_access") == acl


def test_new_secrets_mix_and_each_passphrase_is_stretched_once(vault, hashes):
    alice, bob = (pyrage.x25519.Identity.generate() for _ in range(2))
    make(".", {"one": b"first", "two": b"second", "bob.pub": str(bob.to_public()).encode()})
    make(vault, {f"{n}.cc": FILE.read_bytes() for n in range(5)})
    public = f"--to-recipient {alice.to_public()} --to-recipients-file bob.pub"
    said(f"{ROTATE} --to-key my.key {public} --to-passphrase-file one --recursive vault")
    assert hashes == [b"first"]
    assert all(opens(key=key) for key in ("my.key", "new.key"))
    assert all(opens(identities=[it]) for it in (alice, bob))
    hashes.clear()
    said(line := "rekey --passphrase-file one --to-passphrase-file two --recursive vault")
    assert hashes == [b"first", b"second"]
    assert "6 done before" in said(line)
    assert opens(passphrase="second")
    assert not opens(passphrase="first")
    assert not opens(identities=[alice])


@pytest.mark.parametrize("recipients", [0, 2])
def test_a_second_run_finishes_the_first(vault, recipients):
    public = (pyrage.x25519.Identity.generate().to_public() for _ in range(recipients))
    line = " --to-recipient ".join([ROTATE, *map(str, public)])
    make(vault, {"b.cc": FILE.read_bytes()})
    said(line, FILE)
    done = FILE.read_bytes()
    assert "1 done before" in said(line, "--recursive", vault)
    assert FILE.read_bytes() == done
    assert all(opens(path, key="new.key") for path in vault.iterdir())


def test_a_file_that_only_the_new_secret_opens_keeps_its_readers():
    said("keygen -o third.key")
    said(ROTATE, "--to-key=third.key", FILE)
    before = FILE.read_bytes()
    assert "wrong key" in said(ROTATE, FILE, status=1)
    assert FILE.read_bytes() == before


def test_a_second_run_for_a_recipient_says_how_to_go_on():
    identity = pyrage.x25519.Identity.generate()
    Path("identity").write_text(str(identity))
    said(line := f"rekey -k my.key --to-recipient {identity.to_public()} {FILE}")
    assert "may have rekeyed it already" in said(line, status=1)
    said(line, "-i", "identity")


def test_it_goes_on_past_bad_files_and_does_a_repeated_one_once(vault):
    make(".", {"source.cc": b"int main;", "link": "vault/a.cc"})
    os.mkfifo("pipe")
    report = said(f"{ROTATE} source.cc pipe missing vault {FILE} ./{FILE} link", status=1)
    for words in "not a counterchain file", "is a pipe", "No such file", "add --recursive":
        assert words in report
    assert report.endswith("Rekeyed 1 file (3.19 kB); 4 failed.\n")
    assert Path("link").is_symlink()
    assert opens(key="new.key")


def test_a_tree_keeps_all_else_even_where_it_is_read_only(vault, tmp_path):
    old = FILE.read_bytes()
    make(".", {"outside/b.cc": old, "vault/sub/c.cc": old, "vault/notes": old})
    make(vault, {"b.cc": "../outside/b.cc", "out": "../outside"})
    for path in vault / "sub/c.cc", vault / "sub", vault:
        path.chmod(0o500)
    before = modes_and_times(vault)
    words = command(*ROTATE.split(), "--recursive", vault, vault / "sub", FILE)
    report = subprocess.run([*AS_A_USER, *words], capture_output=True, text=True).stderr
    assert report.endswith("Rekeyed 2 files (6.38 kB) in 2 folders; 1 left out.\n")
    assert modes_and_times(vault) == before
    assert opens(vault / "sub/c.cc", key="new.key")
    assert contents("outside")["b.cc"] == contents(vault)["notes"] == old


def test_another_hard_link_gets_a_warning(target):
    os.link(FILE, "other")
    assert "other hard links" in said(f"{ROTATE} {target}")
    assert opens(Path("other"), key="my.key")


@pytest.mark.parametrize("event", ["written", "replaced", "removed", "full"])
def test_what_happens_during_the_copy_leaves_the_file_alone(target, event, monkeypatch):
    copy_some, left = rekey.copy_some, []

    def copy(*arguments):
        if event in ("replaced", "removed"):
            FILE.unlink()
        if event in ("written", "replaced"):
            FILE.write_bytes(bytes(5000))
        left.append(contents("vault"))
        if event == "full":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return copy_some(*arguments)

    monkeypatch.setattr(rekey, "copy_some", copy)
    assert "error: " in said(f"{ROTATE} {target}", status=1)
    assert [contents("vault")] == left


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"rekey -k my.key {FILE}", "--to-key"),
        (f"rekey -k new.key --to-key new.key {FILE}", "wrong key"),
        (f"{ROTATE} --to-passphrase --to-passphrase-file x {FILE}", "only one passphrase"),
        (f"{ROTATE} --to-recipient nonsense {FILE}", "not a public key"),
        (f"{ROTATE} -", "a stream or a URL"),
        (f"{ROTATE} s3://bucket/a.cc", "a stream or a URL"),
        (f"{ROTATE} /dev/null", "a pipe or a device"),
        (f"{ROTATE} my.key", "not a counterchain file"),
    ],
)
def test_a_mistake_changes_nothing(line, words):
    before = contents(".")
    assert words in said(line, status=1)
    assert contents(".") == before


def test_hints_name_its_own_options():
    assert "--to-key takes" in said("rekey -k my.key --to-recipients-file new.key", FILE, status=1)


def test_a_folder_with_nothing_to_do_gets_a_warning():
    assert "no file was found" in said(ROTATE, "--recursive", make("empty", {"notes": b""}))


def test_resuming_under_another_key_is_refused():
    make("plain", {"a": PLAIN})
    said("encrypt -k my.key --recursive plain -o copy")
    assert "another key" in said("encrypt -k new.key --recursive --resume plain -o copy", status=1)
    assert opens(Path("copy/a.cc"), key="my.key")
