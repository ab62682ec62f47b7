"""How a command gets its secret: from a pipe, once, and at a terminal that others use too."""

import os
import pty
import select
import socket
import subprocess
import termios
from pathlib import Path

import pytest
from support.commands import command, fail, run, wait_until

RAW = "raw encrypt --mode cc"


@pytest.fixture(autouse=True)
def here(tmp_path, key_file, monkeypatch, one_thread):
    monkeypatch.chdir(tmp_path)
    Path("plain").write_bytes(bytes(range(256)) * 2)
    Path("words").write_text("open sesame\n")
    one_thread.encrypt_file("plain", "sealed", key="my.key")
    one_thread.encrypt_disk("plain", "image", key="my.key")


def contents():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize("piped", [True, False], ids=["piped", "redirected"])
@pytest.mark.parametrize(
    "arguments",
    [
        "encrypt -k - -o out",
        "encrypt -k /dev/stdin -o out",
        "encrypt -k /dev/fd/0 /dev/stdin -o out",
        "encrypt --passphrase-file - -o out",
        "encrypt -k my.key --cluster /dev/stdin -o out",
        "decrypt -k - -o out",
        "verify -k - sealed --against -",
        "verify -k my.key --against -",
        f"{RAW} --key-file /dev/stdin -o out",
        "disk encrypt -k - -o out",
        "disk write -k - image --offset 0",
        "disk write -k my.key image --offset 0 --side-file /dev/stdin",
    ],
)
def test_standard_input_is_not_read_twice(arguments, piped):
    before = contents()
    with open("my.key", "rb") as key:
        if piped:
            said = fail(*arguments.split(), input=key.read())
        else:
            said = fail(*arguments.split(), input=None, stdin=key)
    assert "both be read from standard input" in said
    assert contents() == before


def test_a_named_pipe_is_not_read_twice():
    os.mkfifo("fifo")
    assert "both be read from fifo" in fail("encrypt", "-k", "fifo", "fifo", "-o", "out")


def test_a_key_file_can_itself_be_encrypted():
    with open("my.key", "rb") as key:
        sealed = run("encrypt", "-k", "my.key", input=None, stdin=key).stdout
    assert run("decrypt", "-k", "my.key", input=sealed).stdout == Path("my.key").read_bytes()


@pytest.mark.parametrize(
    ("verb", "option", "file"),
    [
        ("{}", "-k", "my.key"),
        ("{}", "--passphrase-file", "words"),
        ("disk {}", "-k", "my.key"),
        ("raw {} --mode cc", "--key-file", "my.key"),
    ],
)
def test_a_dash_reads_the_secret_from_standard_input(verb, option, file):
    saved = b"\xef\xbb\xbf" + Path(file).read_bytes().replace(b"\n", b"\r\n")
    run(*verb.format("encrypt").split(), option, "-", "plain", "-o", "out", input=saved)
    opened = run(*verb.format("decrypt").split(), option, file, "out").stdout
    assert opened == Path("plain").read_bytes()


def test_the_secret_may_come_through_a_socket():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(Path("my.key").read_bytes())
        ours.shutdown(socket.SHUT_WR)
        run("verify", "-k", "-", "sealed", input=None, stdin=theirs)


@pytest.mark.parametrize(
    ("piped", "complaint"),
    [(b"", "holds no key"), (b"\xff", "does not hold a key"), (b"ab" * 20, "20 bytes")],
)
def test_a_bad_key_on_standard_input(piped, complaint):
    assert complaint in fail("verify", "-k", "-", "sealed", input=piped)


def test_a_redirected_secret_is_not_replaced():
    with open("words", "rb") as words:
        arguments = "encrypt --passphrase-file - plain -o words"
        assert "same file" in fail(*arguments.split(), input=None, stdin=words)


@pytest.mark.parametrize(
    "arguments",
    [
        "disk encrypt -k c0ffee --key my.key",
        "disk decrypt -k c0ffee -k my.key",
        "disk encrypt --passphrase-file c0ffee --passphrase-file words",
        f"{RAW} --key-file c0ffee --key-file my.key",
        f"{RAW} --key-hex {'c0ffee00' * 4} --key-hex {'00c0ffee' * 4}",
    ],
)
def test_a_second_secret_is_refused_and_not_shown(arguments):
    said = fail(*arguments.split(), "plain", "-o", "out")
    assert "is given 2 times" in said
    assert "c0ffee" not in said


def test_the_same_key_may_be_named_twice():
    run("verify", "-k", "my.key", "-k", "./my.key", "sealed")


@pytest.mark.skipif(not os.path.exists("/proc/locks"), reason="needs Linux")
def test_two_prompts_in_a_pipeline_take_turns(one_thread):
    one_thread.encrypt_file("plain", "old", passphrase="sesame")
    line = '"$0" decrypt -p old | "$0" encrypt -p -o new'
    answers = {
        b"[decrypt old] Passphrase: ": b"sesame",
        b"[encrypt to new] Passphrase: ": b"barley",
        b"[encrypt to new] The same again: ": b"barley",
    }
    primary, secondary = pty.openpty()
    shell = ["/bin/sh", "-c", line, *command()]
    with (
        subprocess.Popen(shell, preexec_fn=lambda: os.login_tty(secondary)) as pipeline,
        open(primary, "r+b", 0) as terminal,
    ):
        wait_until(lambda: Path("/proc/locks").read_text().count(f" {pipeline.pid} ") == 2)
        screen = b""
        while answers:
            assert select.select([terminal], [], [], 30)[0], screen
            screen += terminal.read(1024)
            if answer := answers.pop(screen.rpartition(b"\n")[2], None):
                terminal.write(answer + b"\n")
        assert pipeline.wait() == 0
        assert termios.tcgetattr(secondary)[3] & termios.ECHO
        screen += terminal.read(1024)
    os.close(secondary)
    assert b"sesame" not in screen and b"barley" not in screen
    one_thread.verify_file("new", passphrase="barley", against="plain")
