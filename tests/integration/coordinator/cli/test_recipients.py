"""Recipients and identities on the command line, and beside age itself."""

import json
import os
import pty
import select
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner
from counterchain import decrypt, encrypt
from counterchain.coordinator.cli.inspect import inspect
from support import file_vectors, reference
from support.commands import command, fail, run
from support.key_pairs import age_pair, ssh_private, ssh_public
from support.vectors import FIXTURES

DATA = b"for your eyes only"
PRIVATE, PUBLIC = age_pair()
needs_age = pytest.mark.skipif(not shutil.which("age"), reason="age is not installed")


@pytest.fixture(autouse=True)
def here(tmp_path, key_file, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plain").write_bytes(DATA)
    Path("age").write_text(PRIVATE)
    Path("ssh").write_text(ssh_private("ed25519"))
    Path("ssh.pub").write_text(ssh_public("ed25519"))
    Path("sealed").write_bytes(encrypt(DATA, recipients=[PUBLIC, Path("ssh.pub")]))


def at_terminal(arguments, *answers):
    """Type each answer once its prompt has appeared, and return what the screen showed."""
    primary, secondary = pty.openpty()
    with (
        subprocess.Popen(arguments, preexec_fn=lambda: os.login_tty(secondary)) as program,
        open(primary, "r+b", 0) as terminal,
    ):
        screen = b""
        for prompt, answer in answers:
            while prompt not in screen:
                assert select.select([terminal], [], [], 30)[0], screen
                screen += terminal.read(1024)
            terminal.write(answer + b"\n")
        assert program.wait() == 0
    os.close(secondary)
    return screen


def test_keys_and_recipients_together():
    public = run("keygen", "--identity", "-o", "new").stdout
    assert stat.S_IMODE(os.stat("new").st_mode) == 0o600
    Path("other.key").write_text("07" * 32)
    secrets = "-k", "my.key", "-k", "other.key", "-r", PUBLIC, "-R", "ssh.pub", "-R", "-"
    run("encrypt", *secrets, "plain", "-o", "out", input=public)

    for secret in {"key": "my.key"}, *({"identities": it} for it in ("new", "age", "ssh")):
        assert decrypt(Path("out").read_bytes(), **secret) == DATA
    assert run("decrypt", "-k", FIXTURES / "key-v1.key", "-k", "other.key", "out").stdout == DATA
    run("verify", "-i", FIXTURES / "identity-age", "-i", "-", "out", input=PRIVATE.encode())


def test_a_protected_key_by_prompt_and_by_file():
    Path("ssh").write_text(ssh_private("ed25519", passphrase="open sesame"))
    prompt = b"[decrypt sealed] Passphrase for the identity file ssh: "
    at_terminal(command("decrypt", "-i", "ssh", "sealed", "-o", "out"), (prompt, b"open sesame"))
    assert Path("out").read_bytes() == DATA

    Path("words").write_bytes(b"open sesame\r\n")
    assert run("decrypt", "-i", "ssh", "--passphrase-file", "words", "sealed").stdout == DATA
    assert "--passphrase-file" in fail("decrypt", "-i", "ssh", "sealed", start_new_session=True)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("encrypt plain", "one of -k KEY, -r RECIPIENT"),
        ("encrypt -r ssh.pub plain", "give that with -R"),
        ("encrypt -r {public} -r {private} plain", "recipient 2 is a private key"),
        ("encrypt -R {private} plain", "looks like a key itself"),
        ("encrypt -R ssh.pub -p plain", "a passphrase cannot be given with"),
        ("encrypt -R - -o out", "both be read from standard input"),
        ("decrypt -i ssh.pub sealed", "the file without .pub"),
        ("decrypt -i ssh -i age sealed -o age --force", "same file"),
        ("decrypt -i age sealed -o ssh", "is a private key"),
        ("keygen --identity -o age", "exists already"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(arguments, complaint):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    said = fail(*arguments.format(private=PRIVATE, public=PUBLIC).split())
    assert complaint in said
    assert PRIVATE[20:32] not in said
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def inspected(name, *options):
    result = CliRunner().invoke(inspect, [*options, str(FIXTURES / name)], catch_exceptions=False)
    return json.loads(result.stdout) if options else result.stdout


def test_inspect_keeps_its_fields_for_version_1():
    facts = inspected("file-v1-key.cc", "--json")
    assert (facts["version"], facts["secret"], facts["argon2id"]) == (1, "key", None)
    assert (facts["segments"], facts["plaintext_bytes"], facts["slots"]) == (4, 800, [])
    facts = inspected("file-v1-passphrase.cc", "--json")
    assert (facts["secret"], *facts["argon2id"]) == ("passphrase", "memory_kib", "passes", "lanes")
    assert "secret     key file\n" in inspected("file-v1-key.cc")


def test_inspect_lists_the_slots():
    facts = inspected("file-v2-keys.cc", "--json")
    assert (facts["version"], facts["secret"], facts["plaintext_bytes"]) == (2, "key", 800)
    key_id = facts["slots"][1]["key_id"]
    assert f"key id: {key_id}." in (FIXTURES / "key-v1-id.key").read_text()
    assert f"slot 1     key file with id {key_id}\n" in inspected("file-v2-keys.cc")

    assert inspected("file-v2-passphrase.cc", "--json")["argon2id"]["memory_kib"] == 64 << 10
    assert "slot 0     passphrase (Argon2id, 64 MiB" in inspected("file-v2-passphrase.cc")

    names = ["X25519", "ssh-ed25519 SHA256:QyGYm…", "ssh-rsa SHA256:EQDeM…"]  # As `ssh-keygen -l`.
    slots = inspected("file-v2-recipients.cc", "--json")["slots"]
    assert slots == [{"kind": "recipients", "recipients": names}]
    assert all(name in inspected("file-v2-recipients.cc") for name in names)


@needs_age
def test_age_opens_the_slot_with_our_identity_and_we_take_ages():
    ours = run("keygen", "--identity", "-o", "ours").stdout
    assert subprocess.check_output(["age-keygen", "-y", "ours"]) == ours
    subprocess.run(["age-keygen", "-o", "theirs"], check=True, capture_output=True)
    theirs = subprocess.check_output(["age-keygen", "-y", "theirs"])
    Path("rsa").write_text(ssh_private("rsa-2048"))

    recipients = ours, theirs, Path("ssh.pub"), ssh_public("rsa-2048")
    sealed = encrypt(DATA, key=bytes(32), recipients=recipients)
    assert decrypt(sealed, identities="theirs") == DATA
    _, (_, slot) = reference.slots_of(sealed)
    for identity in "ours", "theirs", "ssh", "rsa":
        opened = subprocess.check_output(["age", "-d", "-i", identity], input=slot)
        assert opened == reference.read_header(sealed, bytes(32))[1]


@needs_age
def test_a_slot_that_age_wrote_opens():
    keys = file_vectors.FILE_KEYS
    slot = subprocess.check_output(["age", "-r", PUBLIC, "-R", "ssh.pub"], input=keys)
    sealed = file_vectors.header_v2(file_vectors.slot(3, slot)) + file_vectors.segment(
        keys, 0, DATA
    )
    assert decrypt(sealed, identities="age") == decrypt(sealed, identities="ssh") == DATA


@pytest.mark.parametrize("name", ["identity-age.age", "identity-age.armoured"])
def test_an_identity_that_age_protected(name):
    sealed = (FIXTURES / "file-v2-recipients.cc").read_bytes()
    assert len(decrypt(sealed, identities=FIXTURES / name, passphrase="sesame")) == 800
