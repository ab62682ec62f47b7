"""Block devices, mounted files, drop boxes and kill -9. These need root."""

import os
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from support.commands import command, fail, run
from support.vectors import message

KEY = "-k", "my.key"
MIB = 1 << 20
PLAIN = message(5 * MIB)


@pytest.fixture(autouse=True)
def here(tmp_path, key_file, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plain").write_bytes(PLAIN)


@pytest.fixture
def device():
    """Makes a loop device of some size, full of dots."""

    def attach(size, backing=None):
        if backing is None:
            (backing := Path(f"backing-{size}")).write_bytes(b"." * size)
        path = subprocess.check_output(["losetup", "--find", "--show", backing], text=True).strip()
        stack.callback(subprocess.run, ["losetup", "--detach", path], check=True)
        return Path(path)

    with ExitStack() as stack:
        yield attach


@contextmanager
def mounted(*arguments):
    subprocess.run(["mount", *arguments], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", arguments[-1]], check=True)


def test_a_file_comes_back_from_a_larger_device(device):
    stick = device(12 * MIB)
    run("encrypt", *KEY, "-o", stick, input=bytes(11 * MIB))
    run("encrypt", *KEY, "plain", "-o", stick)
    assert run("decrypt", *KEY, stick).stdout == PLAIN
    assert b"5,242,880 bytes" in run("inspect", stick).stdout
    run("verify", *KEY, stick, "--against", "plain")
    assert "nothing came" in fail("encrypt", *KEY, "-o", stick)

    small, exact = device(4 * MIB), device(len(PLAIN))
    assert "has room for 4,194,304 bytes" in fail("decrypt", *KEY, stick, "-o", small)
    run("decrypt", *KEY, stick, "-o", exact)
    assert exact.read_bytes() == PLAIN


@pytest.mark.parametrize(
    "line",
    [
        "encrypt -k my.key plain",
        "decrypt -k my.key sealed",
        "disk decrypt -k my.key image",
        "disk read -k my.key image",
        "raw encrypt --mode cc --key-file my.key plain",
    ],
)
def test_a_device_that_is_too_small_is_left_alone(device, one_thread, line):
    one_thread.encrypt_file("plain", "sealed", key="my.key")
    one_thread.encrypt_disk("plain", "image", key="my.key")
    small = device(len(PLAIN) - 512)
    assert "has room for 5,242,368 bytes" in fail(*line.split(), "-o", small, "--force")
    assert set(small.read_bytes()) == set(b".")
    if "encrypt" not in line:
        run(*line.split(), "-o", exact := device(len(PLAIN)))
        assert exact.read_bytes() == PLAIN


def test_a_pipe_that_overflows_a_device_says_what_it_did(device):
    assert "partly overwritten" in fail("encrypt", *KEY, "-o", device(MIB), input=PLAIN)


def test_an_interrupt_says_what_it_did_to_a_device(device):
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command("encrypt", *KEY, "-o", device(12 * MIB)), **pipes) as job:
        job.stdin.write(PLAIN)
        job.terminate()
        assert b"partly overwritten; run it again" in job.stderr.read()


def test_a_late_error_of_a_device_is_reported(device):
    os.mkdir("small")
    with mounted("-t", "tmpfs", "-o", "size=1M", "tmpfs", "small"):
        Path("small/thin").touch()
        os.truncate("small/thin", 8 * MIB)
        assert "cannot write" in fail("encrypt", *KEY, "plain", "-o", device(0, "small/thin"))


def test_a_mounted_device_is_refused(device):
    disk = device(8 * MIB)
    subprocess.run(["mkfs.ext4", "-q", disk], check=True)
    os.mkdir("volume")
    with mounted(disk, "volume"):
        assert "is mounted" in fail("encrypt", *KEY, "plain", "-o", disk)


def test_a_mounted_file_is_written_in_place_if_it_is_empty_or_by_force():
    Path("outside").touch()
    Path("inside").touch()
    with mounted("--bind", "outside", "inside"):
        run("encrypt", *KEY, "plain", "-o", "inside")
        sealed = Path("outside").read_bytes()
        assert "mount point" in fail("encrypt", *KEY, "-o", "inside", input=b"short")
        assert "mount point" in fail("disk", "encrypt", *KEY, "plain", "-o", "inside", "--force")
        assert "not a counterchain" in fail("decrypt", *KEY, "plain", "-o", "inside", "--force")
        assert run("decrypt", *KEY, "outside").stdout == PLAIN

        run("encrypt", *KEY, "-o", "inside", "--force", input=b"short")
        assert run("decrypt", *KEY, "outside").stdout == b"short"
        damaged = sealed[:-1] + bytes([sealed[-1] ^ 1])
        assert "emptied" in fail("decrypt", *KEY, "-o", "inside", "--force", input=damaged)
        assert Path("outside").read_bytes() == b""


@pytest.mark.parametrize("kind", ["device", "mount point"])
def test_a_pipeline_does_not_overwrite_what_it_is_reading(device, kind):
    Path("outside").touch()
    Path("inside").touch()
    with mounted("--bind", "outside", "inside"):
        place = device(64 * MIB) if kind == "device" else "inside"
        run("encrypt", *KEY, "-o", place, input=PLAIN * 10)
        with subprocess.Popen(command("decrypt", *KEY, place), stdout=subprocess.PIPE) as reader:
            said = fail("encrypt", *KEY, "-o", place, "--force", input=None, stdin=reader.stdout)
        assert "is being read by another command" in said
        assert run("decrypt", *KEY, place).stdout == PLAIN * 10


def test_a_folder_that_cannot_be_read_will_do():
    os.mkdir("box", 0o300)
    without_privileges = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    assert subprocess.run([*without_privileges, "ls", "box"], capture_output=True).returncode
    for line in "keygen -o box/key", "disk encrypt -k box/key plain -o box/image":
        subprocess.run([*without_privileges, *command(*line.split())], check=True)
    assert run("disk", "read", "-k", "box/key", "box/image").stdout == PLAIN


@pytest.mark.parametrize("group", [(), ("disk",)])
@pytest.mark.parametrize("old", [{}, {"out": b"old"}])
def test_kill_9_leaves_the_old_output_or_the_new_and_nothing_else(group, old):
    def killed_at(calls, number):
        folder.mkdir()
        for name, content in old.items():
            (folder / name).write_bytes(content)
        # It follows, and so waits for, whatever process cleans up.
        strace = ["strace", "-f", "-o", os.devnull, "-e", f"trace={calls}", "-e"]
        job = command(*group, "encrypt", *KEY, "plain", "-o", folder / "out")
        return subprocess.run(
            [*strace, f"inject={calls}:signal=KILL:when={number}", *job]
        ).returncode

    kills = 0
    for calls in "fsync", "/^link", "/^rename":
        for number in range(1, 20):
            folder = Path(f"{calls.strip('/^')}-{number}")
            if not killed_at(calls, number):
                break
            kills += 1
            left = {path.name: path.read_bytes() for path in folder.iterdir()}
            if left != old:
                assert left.keys() <= {"out", "out.ccdisk"}
                assert run(*group, "decrypt", *KEY, folder / "out").stdout == PLAIN
    assert kills >= 4
