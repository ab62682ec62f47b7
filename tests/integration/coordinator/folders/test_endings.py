"""When a tree's files get their names, and what a failure or a signal leaves."""

import errno
import os
import signal
import subprocess
from pathlib import Path

import pytest
from counterchain import ClusterError
from counterchain.common.platform import group_sync, syncing
from counterchain.common.platform.folder import Folder
from counterchain.common.platform.hidden_file import TREE_PREFIX, HiddenFile, hidden_name
from counterchain.coordinator.folders import batches
from counterchain.coordinator.folders.ciphers import Encryption
from support.commands import command, wait_until
from support.hosts import Hosts
from support.trees import contents, make, modes_and_times, said

ENCRYPT = "encrypt -k my.key --recursive plain -o vault"
REKEY = "rekey -k my.key --to-key my.key --recursive vault"
FILES = 50


@pytest.fixture(autouse=True)
def plain(here, monkeypatch):
    monkeypatch.setattr(batches, "_MOST_STEPS", 16)
    return make("plain", {f"{n:02}": b"x" * n for n in range(FILES)})


@pytest.mark.parametrize("line", [ENCRYPT, REKEY])
@pytest.mark.parametrize("whole_system", [True, False])
def test_a_name_comes_after_its_files_sync_and_before_its_folders(line, whole_system, monkeypatch):
    if line == REKEY:
        said(ENCRYPT)
    dirty, named, syncs = set(), [], []
    utime, link = os.utime, HiddenFile._link

    def last_change(fd, **times):
        utime(fd, **times)
        dirty.add(os.fstat(fd).st_ino)

    def sync_all(fd):
        if whole_system:
            syncs.append(fd)
            dirty.clear()
        return whole_system

    def take_name(file, name):
        named.append(os.fstat(file.fd).st_ino not in dirty)
        link(file, name)
        dirty.add(os.stat("vault").st_ino)

    monkeypatch.setattr(os, "utime", last_change)
    monkeypatch.setattr(os, "fsync", lambda fd: dirty.discard(os.fstat(fd).st_ino))
    monkeypatch.setattr(group_sync, "_sync_file_system", sync_all)
    monkeypatch.setattr(HiddenFile, "_link", take_name)
    said(line)
    assert all(named)
    assert len(named) >= FILES
    assert not dirty
    assert bool(syncs) == whole_system


def test_no_sync_makes_none(monkeypatch):
    monkeypatch.setattr(batches, "sync_together", None)
    said(ENCRYPT, "--no-sync"), said(REKEY, "--no-sync")


def test_a_file_whose_sync_fails_gets_no_name(monkeypatch, either_hiding):
    def fsync(fd):
        if os.fstat(fd).st_mtime_ns == 7:
            raise OSError(errno.EIO, os.strerror(errno.EIO))

    os.utime("plain/07", ns=(7, 7))
    monkeypatch.setattr(group_sync, "_sync_file_system", lambda _: False)
    monkeypatch.setattr(os, "fsync", fsync)
    assert "cannot sync the result for plain/07" in said(ENCRYPT, status=1)
    assert sorted(os.listdir("vault")) == [f"{n:02}.cc" for n in range(FILES) if n != 7]


def test_a_failure_that_an_earlier_batch_met_is_not_missed(monkeypatch):
    def sync_file_range(fd, _):
        if os.fstat(fd).st_size == 100 + 96:
            raise OSError(errno.EIO, os.strerror(errno.EIO))

    Path("plain/empty").touch()
    monkeypatch.setattr(group_sync, "_FEW", 0)
    monkeypatch.setattr(group_sync, "_sync_file_system", lambda _: True)
    monkeypatch.setattr(syncing, "_sync_file_range", lambda: sync_file_range)
    assert "cannot sync the result for plain/empty" in said(ENCRYPT, status=1)
    assert not os.path.exists("vault/empty.cc")


def test_a_full_disk_stops_the_job(monkeypatch, either_hiding):
    pwrite, room = os.pwrite, iter(range(20))

    def write(*arguments):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return pwrite(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(os, "pwrite", write)
        report = said(ENCRYPT, "--threads=1", status=1)
    assert report.count("error:") == 1
    assert "the disk is full" in report
    assert len(os.listdir("vault")) == 20
    assert "20 done before" in said(ENCRYPT, "--resume")


def test_a_lost_cluster_stops_the_job(monkeypatch):
    def plan(*_):
        raise ClusterError("no worker is left")

    monkeypatch.setattr(Encryption, "plan", plan)
    assert said(ENCRYPT, "--workers=1", status=1) == "error: no worker is left\n"
    assert not os.path.exists("vault")


def test_a_file_that_changes_fails_alone(monkeypatch):
    preadv = os.preadv

    def read(fd, *rest):
        if os.fstat(fd).st_size == 7:
            Path("plain/07").write_bytes(b"longer than before")
        return preadv(fd, *rest)

    monkeypatch.setattr(os, "preadv", read)
    assert "plain/07 changed" in said(ENCRYPT, status=1)
    assert len(os.listdir("vault")) == FILES - 1


@pytest.mark.parametrize("line", [ENCRYPT, REKEY])
def test_the_next_run_removes_leftovers_unless_another_is_writing(line):
    said(ENCRYPT)
    leftover, anothers = hidden_name(TREE_PREFIX), hidden_name(".counterchain-partial-")
    make("vault", {leftover: b"half", anothers: b"half"})
    with Folder.at("vault").claimed():
        assert "another command is writing to vault" in said(line, status=1)
    assert leftover in os.listdir("vault")
    said(line)
    assert [name for name in os.listdir("vault") if name.startswith(".")] == [anothers]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_leaves_whole_files_and_resume_does_the_rest(plain, number):
    with open(plain / "endless", "wb") as endless:
        endless.truncate(1 << 40)
    slowly = ["--workers=1", "--no-sync"]
    with subprocess.Popen(command(*ENCRYPT.split(), *slowly), stderr=subprocess.PIPE) as job:
        try:
            wait_until(lambda: os.path.exists("vault/49.cc"))
            job.send_signal(number)
            report = job.communicate(timeout=20)[1]
        finally:
            job.kill()
    if number == signal.SIGINT:
        assert job.returncode == 130
        assert b"--resume goes on" in report
    assert len(os.listdir("vault")) == FILES
    os.truncate(plain / "endless", 1)
    assert f"{FILES} done before" in said(ENCRYPT, "--resume")
    said("decrypt -k my.key --recursive vault -o back --no-sync")
    assert contents("back") == contents("plain")
    assert modes_and_times("back") == modes_and_times("plain")


def test_ctrl_c_does_not_wait_for_a_frozen_worker_and_leaves_nothing_hidden(plain, tmp_path):
    with open(plain / "endless", "wb") as endless:
        endless.truncate(1 << 36)
    with Hosts(tmp_path / "lab", 1, f"--share={tmp_path}") as hosts:
        where = "--cluster", hosts.cluster_file, "--shared", tmp_path, "--no-sync"
        with subprocess.Popen(command(*ENCRYPT.split(), *where), stderr=subprocess.PIPE) as job:
            try:
                wait_until(lambda: os.path.exists("vault/49.cc"))
                hosts.processes[0].send_signal(signal.SIGSTOP)
                job.send_signal(signal.SIGINT)
                assert b"interrupted" in job.communicate(timeout=20)[1]
            finally:
                job.kill()
    assert len(os.listdir("vault")) == FILES
