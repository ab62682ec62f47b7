"""A program's status tells what happened, whenever a signal comes and whatever its streams are."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.commands import SCRIPTS, command
from support.vectors import FIXTURES

SEALED, KEY = FIXTURES / "file-v1-key.cc", FIXTURES / "key-v1.key"
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
PROGRAMS = {
    "counterchain": [SCRIPTS / "counterchain"],
    "-m counterchain": [sys.executable, "-m", "counterchain"],
    "counterchain-worker": [SCRIPTS / "counterchain-worker"],
    "-m counterchain.worker": [sys.executable, "-m", "counterchain.worker"],
}
each_program = pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
needs_full = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("work").mkdir()
    Path("work/out").write_text("precious")


def with_fault(arguments, fault, disposition=signal.SIG_DFL):
    """Run a program whose Python first runs `fault`, which may use `before`."""
    Path("sitecustomize.py").write_text(
        "import atexit, os, signal, sys\n"
        "def before(event, act, wanted=lambda *_: True):\n"
        "    sys.addaudithook(lambda name, given: name == event and wanted(*given) and act())\n"
        f"{fault}\n"
    )
    return subprocess.run(
        arguments,
        input=b"data",
        capture_output=True,
        cwd="work",
        env=os.environ | {"PYTHONPATH": os.getcwd()},
        preexec_fn=lambda: [signal.signal(number, disposition) for number in SIGNALS],
    )


def encrypt_with(fault, **options):
    result = with_fault(command("encrypt", "-k", KEY, "-o", "out"), fault, **options)
    assert os.listdir("work") == ["out"]
    return result.returncode, result.stderr.decode(), Path("work/out").read_bytes() != b"precious"


@each_program
def test_ctrl_c_during_the_imports_is_silent(program):
    fault = "before('import', lambda: signal.raise_signal(2), lambda name, *_: name == 'typing')"
    result = with_fault([*program, "--version"], fault)
    assert (result.returncode, result.stderr) == (-signal.SIGINT, b"")


def test_importing_the_package_leaves_ctrl_c_alone():
    Path("work/mine.py").write_text("import counterchain, signal; print(signal.getsignal(2))")
    for program in ["mine.py"], ["-m", "mine"]:
        result = with_fault([sys.executable, *program, "counterchain"], "")
        assert b"default_int_handler" in result.stdout


def swallowed(number):
    """The signal comes in a destructor, as the job reads its input."""
    return (
        f"class Socket:\n    def __del__(self): signal.raise_signal({number})\n"
        "readv = os.readv\n"
        "os.readv = lambda *call: bool(Socket()) and readv(*call)"
    )


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_in_a_destructor_is_not_lost(number):
    status, said, replaced = encrypt_with(swallowed(number))
    assert (status, replaced) == (128 + number, False)
    assert said == "error: interrupted\nhint: no unfinished file was kept; run it again\n"


def test_an_ignored_signal_is_respected():
    assert encrypt_with(swallowed(signal.SIGHUP), disposition=signal.SIG_IGN) == (0, "", True)


@pytest.mark.parametrize("number", SIGNALS)
def test_once_the_commit_has_begun_the_command_succeeds(number):
    fault = (
        f"class Late:\n    def __del__(self, kill=os.kill, me=os.getpid()): kill(me, {number})\n"
        "before('os.rename', Late); atexit.register(Late); last = Late()"
    )
    assert encrypt_with(fault) == (0, "", True)


@needs_full
@pytest.mark.parametrize(
    "arguments",
    [
        command("--help"),
        command("--version"),
        command("disk", "read", "--help"),
        command("inspect", SEALED),
        command("experiment", "list"),
        [SCRIPTS / "counterchain-worker", "--help"],
    ],
    ids=lambda arguments: " ".join(Path(word).name for word in arguments),
)
def test_a_full_disk_is_an_error_and_a_closed_pipe_is_quiet(arguments):
    with open("/dev/full", "w") as full:
        result = subprocess.run(arguments, stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("error: cannot write standard output: No space")
    assert result.stderr.count("\n") == 2
    assert into_closed_pipe(arguments) == (128 + signal.SIGPIPE, b"")


def into_closed_pipe(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as pipe:
        result = subprocess.run(arguments, stdout=pipe, stderr=subprocess.PIPE)
    return result.returncode, result.stderr


def test_a_job_ends_quietly_when_its_reader_leaves():
    assert into_closed_pipe(command("decrypt", "-k", KEY, SEALED)) == (128 + signal.SIGPIPE, b"")


@needs_full
@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-"])
@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["keygen", "-o", "new.key"], 0),
        (["verify", "-v", "-k", KEY, SEALED], 0),
        (["inspect", "absent"], 1),
        (["inspect", "--absent"], 2),
    ],
)
def test_a_message_that_cannot_be_shown_changes_nothing(arguments, status, redirection):
    shell = ["/bin/sh", "-c", f'exec "$@" {redirection}', "sh", *command(*arguments)]
    result = subprocess.run(shell, stdout=subprocess.PIPE)
    assert (result.returncode, result.stdout) == (status, b"")


@pytest.mark.parametrize("package", ["coordinator", "worker"])
def test_the_first_releases_scripts_still_start(package):
    script = f"import sys; from counterchain.{package}.cli import main; sys.exit(main())"
    assert b"version" in subprocess.check_output([sys.executable, "-c", script, "--version"])
