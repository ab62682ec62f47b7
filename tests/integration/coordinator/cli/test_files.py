"""The commands as a person meets them: pipes, devices, terminals, signals and mistakes."""

import json
import os
import pty
import re
import resource
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import click
import pytest
from counterchain.common.platform.status_line import StatusLine
from counterchain.common.storage import inputs
from counterchain.common.storage.files import File
from counterchain.coordinator import CounterchainError
from support.commands import command, fail, run, wait_until
from support.vectors import FIXTURES, KNOWN_ANSWERS, message

DATA = message(5_000_001)
linux = pytest.mark.skipif(not os.path.exists("/proc/self"), reason="needs Linux")


@pytest.fixture(autouse=True)
def here(tmp_path, key_file, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plain").write_bytes(DATA)


def files():
    return sorted(set(os.listdir()) - {"my.key", "plain"})


def test_keygen_is_private_and_never_overwrites():
    run("keygen", "-o", "new.key")
    key = Path("new.key").read_text()
    assert os.stat("new.key").st_mode & 0o777 == 0o600
    assert "exists already" in fail("keygen", "-o", "new.key")
    assert Path("new.key").read_text() == key != Path("my.key").read_text()


@pytest.mark.parametrize("data", [b"", DATA], ids=["empty", "long"])
def test_pipes(data):
    sealed = run("encrypt", "-k", "my.key", input=data).stdout
    assert run("decrypt", "-k", "my.key", "--workers", 2, input=sealed).stdout == data
    assert b"OK" in run("verify", "-k", "my.key", input=sealed).stderr


def test_pipes_that_another_program_made_non_blocking():
    def unblock():
        os.set_blocking(0, False)
        os.set_blocking(1, False)

    sealed = run("encrypt", "-k", "my.key", input=DATA, preexec_fn=unblock).stdout
    assert run("decrypt", "-k", "my.key", input=sealed, preexec_fn=unblock).stdout == DATA


def test_a_job_needs_no_standard_error():
    run("encrypt", "-k", "my.key", "plain", "-o", "sealed", preexec_fn=lambda: os.close(2))
    assert run("decrypt", "-k", "my.key", "sealed").stdout == DATA


@pytest.mark.parametrize(
    ("fd", "arguments", "stream"),
    [(0, "-o out", "input"), (1, "plain", "output"), (1, "plain -o /dev/stdout", "output")],
)
def test_a_closed_stream_is_named_if_it_is_needed(fd, arguments, stream):
    closed = {"preexec_fn": lambda: os.close(fd)}
    said = fail("encrypt", "-k", "my.key", *arguments.split(), **closed)
    assert (said.splitlines()[0], files()) == (f"error: standard {stream} is closed", [])
    run("encrypt", "-k", "my.key", "plain", "-o", "sealed", **closed)
    assert run("decrypt", "-k", "my.key", "sealed").stdout == DATA


def test_progress_stops_when_its_terminal_is_closed(monkeypatch):
    primary, secondary = pty.openpty()
    with open(secondary, "w") as terminal, monkeypatch.context() as patch:
        patch.setattr("sys.stderr", terminal)
        line = StatusLine()
        wait_until(line.due)
        os.close(primary)
        line.show("encrypting")
        line.clear()
    assert not line.due()


@linux
def test_a_report_to_a_full_disk():
    def fill_output():
        os.dup2(os.open("/dev/full", os.O_WRONLY), 1)

    assert "disk is full" in fail("inspect", FIXTURES / "file-v1-key.cc", preexec_fn=fill_output)


def test_inspect_needs_no_key():
    Path("words").write_text("open sesame\n")
    run("encrypt", "--passphrase-file", "words", "--processes", 4, "plain", "-o", "sealed")
    facts = json.loads(run("inspect", "sealed", "--json").stdout)
    assert (facts["processes"], facts["segments"], facts["plaintext_bytes"]) == (4, 2, len(DATA))
    assert facts["argon2id"]["memory_kib"] == 65536
    assert b"5,000,001 bytes" in run("inspect", "sealed").stdout


def test_verbose_shows_each_process_then_the_mac():
    case = next(case for case in KNOWN_ANSWERS if case.get("t") == 4)
    options = ["--mode", "cc", "--key-hex", case["key"], "--iv-hex", case["iv"], "--processes", 4]
    options += ["--workers", 4, "-v"]
    result = run("raw", "encrypt", *options, input=message(case["length"]), patient=True)
    shown = re.findall(r"process +\d+ +(local-\d) +\w+ +tail (\w+)", result.stderr.decode())
    assert [tail for _, tail in shown] == case["tails"]
    assert len({worker for worker, _ in shown}) == 4
    assert f"MAC {case['output'][-32:]}".encode() in result.stderr
    assert case["key"].encode() not in result.stderr


def test_output_may_be_a_device_or_a_pipe():
    run("encrypt", "-k", "my.key", "plain", "-o", os.devnull)
    os.mkfifo("fifo")
    with subprocess.Popen(command("encrypt", "-k", "my.key", "plain", "-o", "fifo")):
        assert run("decrypt", "-k", "my.key", "fifo", "-o", "/dev/stdout").stdout == DATA
    assert Path("fifo").is_fifo()
    assert Path(os.devnull).is_char_device()


def test_replacing_keeps_links_and_permissions():
    Path("old").touch(0o640)
    Path("link").symlink_to("old")
    run("encrypt", "-k", "my.key", "plain", "-o", "link")
    assert Path("link").is_symlink()
    assert os.stat("old").st_mode & 0o777 == 0o640
    assert os.stat("old").st_size > len(DATA)


def test_a_group_that_cannot_be_kept_passes_no_rights_on(one_thread, monkeypatch):
    def refuse(*_):
        raise PermissionError

    Path("old").touch(0o640)
    monkeypatch.setattr(os, "fchown", refuse)
    one_thread.encrypt_file("plain", "old", key="my.key")
    assert os.stat("old").st_mode & 0o777 == 0o600


@pytest.mark.parametrize("output", ["plain", "./plain", "hard", "soft", "my.key"])
def test_the_input_and_the_key_are_never_replaced(output):
    os.link("plain", "hard")
    os.symlink("plain", "soft")
    before = Path(output).read_bytes()
    assert "same file" in fail("encrypt", "-k", "my.key", "plain", "-o", output)
    assert Path(output).read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("keygen -o -", "name a file"),
        ("encrypt plain", "one of -k KEY, -r"),
        ("encrypt -k absent plain", "cannot read the key file absent"),
        ("encrypt -k my.key absent", "cannot read absent"),
        ("encrypt -k my.key .", "tar"),
        ("encrypt -k my.key plain -o .", "cannot write ."),
        ("encrypt -k my.key plain -o absent/out", "cannot write absent/out"),
        ("encrypt -k my.key plain --processes 17", "1 to 16"),
        ("encrypt -k my.key plain --threads 2 --workers 2", "exclude each other"),
        ("encrypt -k my.key plain --workers 0", "cannot run 0 workers"),
        ("encrypt -k my.key plain --shared .", "--cluster"),
        ("encrypt -p plain", "--passphrase-file"),
        ("decrypt -k my.key plain -o out", "not a counterchain file"),
        ("raw encrypt --mode cc --key-hex xyz plain", "--key-hex is not"),
        ("raw encrypt --mode cc plain", "--key-hex or --key-file"),
    ],
)
def test_mistakes_get_a_cause_and_a_hint(arguments, complaint):
    said = fail(*arguments.split(), start_new_session=True)
    assert complaint in said
    assert re.fullmatch(r"error: .+\nhint: .+\n", said)
    assert files() == []


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (f"encrypt plain -k counterchain-key-1-{'c0ffee00' * 8}", "a key itself"),
        (f"raw encrypt plain --mode cc --key-file {'c0ffee00' * 4}", "a key itself"),
        ("raw encrypt plain --mode cc --key-hex c0ffee00 c0ffee00", "Too many arguments"),
        ("encrypt plain -p c0ffee00", "Too many arguments"),
    ],
)
def test_a_misplaced_secret_is_not_repeated(arguments, complaint):
    said = fail(*arguments.split())
    assert complaint in said
    assert "c0ffee" not in said


@pytest.mark.parametrize("mode", ["cc", "cbc", "ccm"])
def test_raw_decrypt_checks_before_it_writes(mode):
    options = [
        "--mode",
        mode,
        "--key-file",
        "my.key",
        "--iv-hex",
        "ab" * (8 if mode == "ccm" else 16),
    ]
    damaged = bytearray(run("raw", "encrypt", *options, "plain").stdout)
    damaged[-17] ^= 0x80
    Path("damaged").write_bytes(damaged)
    assert re.search("padding|tag", fail("raw", "decrypt", *options, "damaged"))


def test_a_pipe_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(inputs, "STREAM_LIMIT", 1 << 20)
    with File("/dev/zero").open_input() as endless, pytest.raises(CounterchainError, match="pipe"):
        endless.whole()


@linux
def test_a_full_disk():
    assert "disk is full" in fail("encrypt", "-k", "my.key", "plain", "-o", "/dev/full")
    Path("out").write_text("precious")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    said = fail("encrypt", "-k", "my.key", "plain", "-o", "out", preexec_fn=limit_file_size)
    assert "cannot write out" in said
    assert (files(), Path("out").read_text()) == (["out"], "precious")


@linux
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_job_leaves_nothing(number):
    Path("out").write_text("precious")
    arguments = command("encrypt", "-k", "my.key", "-o", "out")
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        arguments, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **pipes
    ) as process:
        process.stdin.write(DATA)  # This returns only once the job has read most of it.
        process.stdin.flush()
        process.send_signal(number)
        said = process.stderr.read().decode()
    if number != signal.SIGKILL:
        assert process.returncode == 128 + number
        assert said.startswith("error: interrupted")
    assert (files(), Path("out").read_text()) == (["out"], "precious")


def on_a_terminal(arguments, answers=()):
    """The exit status and the screen, having typed each answer at its prompt."""
    primary, secondary = pty.openpty()
    process = subprocess.Popen(
        command(*arguments.split()), preexec_fn=lambda: os.login_tty(secondary)
    )
    os.close(secondary)
    screen, answers = b"", list(answers)
    with open(primary, "r+b", 0) as terminal, suppress(OSError):
        while text := terminal.read(1024):
            screen += text
            if answers and re.search(b"(Passphrase|again): $", screen):
                terminal.write(answers.pop(0) + b"\n")
    return process.wait(), screen.decode()


def test_ciphertext_never_goes_to_a_terminal():
    status, screen = on_a_terminal("encrypt -k my.key plain")
    assert status == 1
    assert screen.count("\n") == 2
    assert "garble the terminal" in screen


def test_a_passphrase_is_typed_twice_and_never_shown():
    status, screen = on_a_terminal("encrypt -p plain -o sealed", [b"sesame", b"sesam"])
    assert (status, files()) == (1, [])
    assert "differ" in screen
    status, screen = on_a_terminal("encrypt -p plain -o sealed", [b"sesame", b"sesame"])
    assert status == 0
    assert "sesame" not in screen
    assert on_a_terminal("decrypt -p sealed -o out", [b"sesame"])[0] == 0
    assert Path("out").read_bytes() == DATA


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("encrypt absent -o out", "cannot read absent"),
        ("encrypt plain -o absent/out", "cannot write absent/out"),
        ("encrypt plain -o plain", "same file"),
        ("encrypt plain", "garble the terminal"),
        ("decrypt plain -o .", "cannot write ."),
        ("verify .", "cannot read ."),
        ("disk encrypt absent -o out", "cannot read absent"),
        ("disk encrypt plain -o image", "never overwritten"),
        ("disk decrypt image -o absent/out", "cannot write absent/out"),
        ("disk read plain", "plain.ccdisk is not there"),
        ("disk write image absent --offset 0", "cannot read absent"),
    ],
)
def test_bad_files_are_named_before_a_passphrase_is_asked_for(one_thread, arguments, complaint):
    one_thread.encrypt_disk(os.devnull, "image", key="my.key")
    status, screen = on_a_terminal(f"{arguments} -p", [b"sesame"] * 2)
    assert (status, files()) == (1, ["image", "image.ccdisk"])
    assert screen.startswith(click.style("error:", fg="red", bold=True))
    assert complaint in screen


def test_named_pipes_are_opened_only_after_the_passphrase():
    os.mkfifo("in")
    os.mkfifo("out")
    with ThreadPoolExecutor() as pool:
        pool.submit(Path("in").write_bytes, DATA)
        sealed = pool.submit(Path("out").read_bytes)
        assert on_a_terminal("encrypt -p in -o out", [b"sesame"] * 2)[0] == 0
    Path("words").write_text("sesame")
    assert run("decrypt", "--passphrase-file", "words", input=sealed.result()).stdout == DATA


def test_an_image_opens_with_a_typed_passphrase():
    Path("plain").write_bytes(bytes(512))
    Path("patch").write_bytes(b"patch")
    for line in "encrypt plain -o image", "write image patch --offset 0", "read image -o out":
        assert on_a_terminal(f"disk {line} -p", [b"sesame"] * 2)[0] == 0
    assert Path("out").read_bytes() == b"patch".ljust(512, b"\0")
