"""Outputs that look like a mistake are refused, and those that only resemble one are not."""

import io
import os
import pty
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from counterchain import CounterchainError
from counterchain.common.formats.cluster_file import create_cluster
from counterchain.common.storage.memory import Memory
from counterchain.common.storage.terminals import TextOnly
from support.commands import command, fail, run
from support.vectors import FIXTURES, message

PLAIN = message(4096)
RAW = f"--mode ctr --key-file my.key --iv-hex {'00' * 16}"
OTHER_KEY = (FIXTURES / "key-v1.key").read_text()
ENCRYPTING = ["encrypt -k my.key", "disk encrypt -k my.key", f"raw encrypt {RAW}"]
DECRYPTING = [
    "decrypt -k my.key sealed",
    "disk decrypt -k my.key image",
    "disk read -k my.key image",
    f"raw decrypt {RAW} plain",
]


@pytest.fixture(autouse=True)
def here(tmp_path, key_file, one_thread, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plain").write_bytes(PLAIN)
    one_thread.encrypt_file("plain", "sealed", key=key_file)
    one_thread.encrypt_disk("plain", "image", key=key_file)


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("line", ENCRYPTING + DECRYPTING)
def test_another_key_is_replaced_only_by_force(line):
    Path("other.key").write_text(OTHER_KEY)
    before, arguments = contents(), [*line.split(), "-o", "other.key"]
    assert "other.key is a key file" in fail(*arguments, input=PLAIN)
    assert contents() == before
    run(*arguments, "--force", input=PLAIN)
    assert os.path.getsize("other.key") >= len(PLAIN)


@pytest.mark.parametrize("name", ["my.key", "worker.key", "cluster.toml", "image.ccdisk"])
@pytest.mark.parametrize("edited", [False, True])
def test_every_file_that_opens_others_is_known(one_thread, name, edited):
    create_cluster(".", ["lab-1"])
    text = Path(name).read_text()
    if edited:
        Path("out").write_text(f"\n{text}\n\n", "utf-8-sig", newline="\r\n")
    else:
        Path("out").write_text(text)
    with pytest.raises(CounterchainError, match="would lose what it opens"):
        one_thread.encrypt_file("plain", "out", key="my.key")


@pytest.mark.parametrize("old", ["ab" * 32, f"My notes\n{OTHER_KEY}", 'secret = "x"\nallow = []'])
def test_what_only_resembles_a_key_is_replaced(one_thread, old):
    Path("out").write_text(old)
    one_thread.decrypt_file("sealed", "out", key="my.key")
    assert Path("out").read_bytes() == PLAIN


def test_a_key_can_be_restored_over_itself_but_not_cut_short(one_thread):
    def restore(text):
        one_thread.encrypt_file(io.BytesIO(text.encode()), "backup", key="my.key")
        one_thread.decrypt_file("backup", "other.key", key="my.key")

    restore(OTHER_KEY)
    restore(OTHER_KEY)
    with pytest.raises(CounterchainError, match="is a key file"):
        restore(OTHER_KEY[:40])
    assert Path("other.key").read_text() == OTHER_KEY


def test_force_never_replaces_the_key_in_use():
    assert "same file" in fail("encrypt", "-k", "my.key", "plain", "-o", "my.key", "--force")


@pytest.mark.parametrize("line", [*ENCRYPTING, f"raw decrypt {RAW}"])
def test_an_empty_pipe_replaces_an_archive_only_by_force(line):
    before, arguments = contents(), [*line.split(), "-o", "sealed"]
    assert "nothing came from standard input" in fail(*arguments)
    assert contents() == before
    run(*arguments, "--force")
    assert os.path.getsize("sealed") < 200


def test_an_empty_pipe_does_not_replace_an_image():
    before = contents()
    assert "nothing came" in fail("encrypt", "-k", "my.key", "-o", "image")
    assert contents() == before


def test_an_empty_input_is_fine_where_nothing_is_lost_or_no_command_fed_it():
    encrypt = "encrypt", "-k", "my.key"
    Path("out").write_text("yesterday's scratch file")
    run(*encrypt, "-o", "out")
    run(*encrypt, "-o", "out")
    run(*encrypt, "-o", "out", input=b"x")
    assert run("decrypt", "-k", "my.key", "out").stdout == b"x"
    assert "nothing came" in fail(*encrypt, "-o", "out")  # It has the size of an empty one.
    run(*encrypt, os.devnull, "-o", "out")
    assert run("decrypt", "-k", "my.key", "out").stdout == b""


def on_a_terminal(line):
    """The exit status, what reached the screen, and the messages."""

    def watch():
        screen = b""
        with open(primary, "rb", 0) as terminal, suppress(OSError):
            while part := terminal.read(4096):
                screen += part
        return screen

    primary, secondary = pty.openpty()
    with ThreadPoolExecutor() as pool:
        screen = pool.submit(watch)
        done = subprocess.run(command(*line.split()), stdout=secondary, stderr=subprocess.PIPE)
        os.close(secondary)
        return done.returncode, screen.result(), done.stderr


@pytest.mark.parametrize("line", DECRYPTING)
def test_binary_reaches_a_terminal_only_by_force(line):
    status, screen, said = on_a_terminal(line)
    assert (status, screen) == (1, b"")
    assert b"would garble the terminal" in said
    status, screen, _ = on_a_terminal(f"{line} --force")
    assert status == 0
    assert len(screen) >= len(PLAIN)


def test_text_reaches_a_terminal(one_thread):
    one_thread.encrypt_file(io.BytesIO("a line with a café".encode()), "sealed", key="my.key")
    assert on_a_terminal(DECRYPTING[0]) == (0, "a line with a café".encode(), b"")


def shown(data, cut):
    screen = Memory()
    screen.reserve(len(data))
    terminal = TextOnly(screen)
    terminal.write(0, data[:cut])
    terminal.write(cut, data[cut:])
    return screen.contents()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff日本語\tand\r\n".encode(),
        b"a \x1b[1;31mred\x1b[0m word",
        "привет".encode("cp1251"),
        b"bell\a plain\x1b(B\x1b[m",
    ],
)
def test_text_may_be_cut_anywhere(text):
    assert all(shown(text, cut) == text for cut in range(len(text)))


@pytest.mark.parametrize(
    "data", [b"text\0", b"text \x1b]0;title", b"text \x1b[2J", "text \x9b2J".encode()]
)
def test_binary_is_found_wherever_it_is_cut(data):
    for cut in range(len(data)):
        with pytest.raises(CounterchainError, match="garble"):
            shown(data, cut)


@pytest.mark.parametrize("line", ["encrypt -k my.key plain", *DECRYPTING])
def test_a_closed_pipe_ends_a_command_quietly(line):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = subprocess.run(command(*line.split()), stdout=pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (128 + signal.SIGPIPE, b"")


def test_a_closed_pipe_is_an_error_to_a_program(one_thread):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb", 0) as pipe, pytest.raises(CounterchainError, match="Broken pipe"):
        one_thread.encrypt_file("plain", pipe, key="my.key")
