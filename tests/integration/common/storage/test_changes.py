"""What others may do to an input while a job reads it, and what they may not."""

import io
import os
import shutil
from pathlib import Path

import pytest
from counterchain import CounterchainError, open_disk
from counterchain.common.formats.secret import Secret
from counterchain.common.storage.file_objects import FileObject
from counterchain.common.storage.files import File
from counterchain.coordinator.disk import ranges
from counterchain.coordinator.disk.image_file import CHUNK_BYTES, ImageFile
from counterchain.coordinator.hooks.disks import Volume, write_range
from support import reference
from support.commands import wait_until
from support.vectors import message

KEY, PLAIN = bytes(32), message(3 * CHUNK_BYTES)
linux = pytest.mark.skipif(not os.path.exists("/proc/self"), reason="needs Linux")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plain").write_bytes(PLAIN)
    let_the_clock_tick()


def let_the_clock_tick():
    """File times are coarse."""

    def later():
        Path("clock").touch()
        return os.stat("clock").st_ctime_ns > os.stat("plain").st_ctime_ns

    wait_until(later)


def rewrite():
    with open("plain", "r+b") as file:
        file.write(bytes(len(PLAIN)))


def rewrite_and_restore_the_time():
    before = os.stat("plain")
    rewrite()
    os.utime("plain", ns=(before.st_atime_ns, before.st_mtime_ns))


def save_anew():
    Path("new").write_bytes(b"a later draft")
    os.replace("new", "plain")


def save_with_a_backup():
    os.rename("plain", "plain~")
    Path("plain").write_bytes(b"a later draft")


def encrypt_while(coordinator, event, source="plain"):
    class Meddling(io.BytesIO):
        def write(self, data):
            if data and not self.tell():
                event()
            return super().write(data)

    coordinator.encrypt_file(source, sealed := Meddling(), key=KEY)
    return reference.read_file(sealed.getvalue(), KEY)


@pytest.mark.parametrize(
    "event",
    [
        pytest.param(lambda: os.link("plain", "link"), id="link"),
        pytest.param(lambda: os.chmod("plain", 0o400), id="chmod"),
        pytest.param(lambda: os.unlink("plain"), id="unlink"),
        pytest.param(lambda: os.rename("plain", "moved"), id="rename", marks=linux),
        pytest.param(lambda: os.setxattr("plain", "user.seen", b"1"), id="xattr", marks=linux),
    ],
)
def test_what_leaves_the_contents_alone_is_no_change(one_thread, event):
    assert encrypt_while(one_thread, event) == PLAIN


@pytest.mark.parametrize(
    "event", [rewrite, rewrite_and_restore_the_time, save_anew, save_with_a_backup]
)
def test_a_change_is_caught(one_thread, event):
    with pytest.raises(CounterchainError, match="plain changed while"):
        encrypt_while(one_thread, event)


def test_a_change_is_caught_under_a_file_object(one_thread):
    with open("plain", "rb") as file, pytest.raises(CounterchainError, match="changed while"):
        encrypt_while(one_thread, rewrite, file)


def test_a_link_does_not_excuse_a_later_rewrite():
    with File("plain").open_input() as source:
        os.link("plain", "link")
        source.check_unchanged()
        let_the_clock_tick()
        rewrite_and_restore_the_time()
        with pytest.raises(CounterchainError, match="changed while"):
            source.check_unchanged()


@pytest.mark.parametrize(
    ("event", "unshared"), [(lambda: os.link("plain", "link"), True), (rewrite, False)]
)
def test_a_shared_input_is_unshared_only_if_its_contents_are_the_same(event, unshared):
    with File("plain").shared_as("plain").open_input() as source:
        store = source.whole().store
        assert not store.unshare_if_touched()
        event()
        assert [store.unshare_if_touched(), store.unshare_if_touched()] == [unshared] * 2
        assert (store.shared is None) == unshared


@pytest.mark.parametrize("event", [rewrite, lambda: os.truncate("plain", CHUNK_BYTES)])
@pytest.mark.parametrize("undone", [True, False])
def test_disk_write_stores_nothing_of_a_changed_input(one_thread, monkeypatch, event, undone):
    def write_and_meddle(image, data, write=ImageFile.write):
        write(image, data)
        event()

    old = b"." * (len(PLAIN) + 512)
    one_thread.encrypt_disk(io.BytesIO(old), "image", key=KEY)
    monkeypatch.setattr(ImageFile, "write", write_and_meddle)
    wanted, said = old, r"plain changed while it was being read \("
    if not undone:
        monkeypatch.setattr(ranges, "UNDO_BYTES", 1000)
        wanted = old[:7] + PLAIN[: CHUNK_BYTES - 7] + old[CHUNK_BYTES:]
        said = "plain changed while .* perhaps partly written .* 1,048,569 bytes from offset 7 "
    with pytest.raises(CounterchainError, match=said):
        write_range(Volume.unlock(File("image"), Secret.of(KEY, None)), 7, File("plain"))
    with open_disk("image", key=KEY) as disk:
        assert disk.read() == wanted


def test_a_new_file_under_the_name_is_caught_long_after_the_old_one_left():
    with File("plain").open_input() as source:
        os.unlink("plain")
        source.check_unchanged()
        Path("plain").write_bytes(b"a later draft")
        with pytest.raises(CounterchainError, match="changed while"):
            source.check_unchanged()


def test_disk_write_notices_that_its_image_was_replaced(one_thread):
    class Meddling(io.BytesIO):
        def read(self, size):
            os.replace(shutil.copy("image", "copy"), "image")
            return super().read(size)

    one_thread.encrypt_disk("plain", "image", key=KEY)
    volume = Volume.unlock(File("image"), Secret.of(KEY, None))
    with pytest.raises(CounterchainError, match="image was replaced meanwhile"):
        ranges.write_range(volume, 0, FileObject(Meddling(b"new")))
